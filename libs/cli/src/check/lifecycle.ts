import {
  DEFAULT_TIMEOUT_MS,
  DELAY_IN_A_POD_MS,
  Layout,
  lifecycleSettings,
  managementSettings,
  settingsIn,
} from 'nest-cloud-kubernetes/health/internal';
import type { SettledApp } from '../app/app.js';
import type { Findings } from '../doctor/report.js';
import type { Field } from './manifests.js';
import type { Workload } from './workloads.js';

const DEFAULT_GRACE_S = 30;
const PROBES = ['startup', 'liveness', 'readiness'] as const;

/** The kubelet kills a pod at the end of its grace period, which `preStop`, the delay and the drain all spend. */
export function checkGracePeriod(
  { environment, options }: SettledApp,
  { pod, container }: Workload,
  report: Findings,
): void {
  const { drainDelay, timeoutPerShutdownPhase: timeout } = environment.bind(lifecycleSettings).value;
  if (!options.health && drainDelay === undefined && timeout === undefined) return;
  const field = pod.at('spec', 'terminationGracePeriodSeconds');
  const grace = field.number ?? DEFAULT_GRACE_S;
  const preStop = container.at('lifecycle', 'preStop');
  const slept = /\bsleep (\d+)/.exec(preStop.at('exec', 'command').texts.join(' '))?.[1];
  const sleep = preStop.at('sleep', 'seconds').number ?? Number(slept ?? 0);
  const [delay, drain] = [(drainDelay ?? DELAY_IN_A_POD_MS) / 1000, (timeout ?? DEFAULT_TIMEOUT_MS) / 1000];
  const needed = sleep + delay + drain;
  if (grace >= needed) return report.add('ok', `The grace period of ${grace} s covers a shutdown of ${needed} s.`);
  // `enableGracefulShutdown(app, options)` stands in main.ts, which cannot be read without starting the app.
  const isSure = timeout !== undefined || grace <= sleep + delay;
  report.add(
    isSure ? 'FAIL' : 'warn',
    `The grace period of ${grace} s (${field.place}) ends before the shutdown: ${sleep ? `${sleep} s of preStop, ` : ''}` +
      `a delay of ${delay} s and up to ${drain} s for running work. Raise terminationGracePeriodSeconds above ` +
      `${needed}, or lower nest.lifecycle.timeout-per-shutdown-phase.`,
  );
}

export function checkProbes(app: SettledApp, { container }: Workload, report: Findings): void {
  const { environment, options } = app;
  if (!options.health) return;
  const settings = environment.bind(managementSettings, settingsIn(options.health)).value;
  const appPort = environment.get('server.port') ?? environment.get('PORT');
  const layout = new Layout(settings, environment.get('server.port'));
  const groups = [...PROBES, ...Object.keys(settings.endpoint.health.group)];
  const endpoints = new Map([
    [`${layout.basePath}/health`, 'all'],
    [`${layout.basePath}/info`, 'liveness'],
    ...groups.map((group) => [`${layout.basePath}/health/${group}`, group] as const),
  ]);

  for (const kind of PROBES) {
    const probe = container.at(`${kind}Probe`);
    const request = probe.at('httpGet').isSet ? probe.at('httpGet') : probe.at('tcpSocket');
    if (!request.isSet) continue;
    const subject = `The ${kind} probe (${request.place})`;
    const port = portOf(request.at('port'), container);
    const isManagement = layout.side === 'management' && port === settings.server.port;
    const paths = isManagement
      ? endpoints
      : new Map([...(layout.side === 'app' ? endpoints : []), ...layout.probePaths]);
    const right = [...paths].find(([path]) => path.endsWith(`/health/${kind}`))?.[0];
    const path = probe.at('httpGet').isSet
      ? (request.at('path').text ?? '/').replace(/(.)\/?(\?.*)?$/, '$1')
      : undefined;
    const group = path === undefined ? undefined : paths.get(path);

    if (port === undefined)
      report.error(`${subject} names a port that the container does not declare. Add it to its ports.`);
    else if (!isManagement && appPort !== undefined && String(port) !== appPort)
      report.error(`${subject} asks port ${port}, which is neither the app's nor the management port. Correct it.`);
    else if (path !== undefined && group === undefined)
      // Any other path may be a route of the app's own.
      report.add(
        /\/health\/|\/actuator\/|\/(live|ready)z$/.test(path) ? 'FAIL' : 'warn',
        `${subject} asks ${path}, which HealthModule does not answer on that port. Use ${right}.`,
      );
    else if (kind === 'liveness' && (group === 'readiness' || group === 'all'))
      report.error(`${subject} asks ${path}, so an outage of a dependency would restart every pod. Use ${right}.`);
    else if (kind === 'readiness' && (group === 'liveness' || group === 'startup'))
      report.error(`${subject} asks ${path}, which stays up while the pod drains. Use ${right}.`);
    else report.add('ok', `${subject} fits.`);
  }
  if (!container.at('readinessProbe').isSet && container.at('ports').isSet)
    report.warn(`The container (${container.place}) has no readiness probe, so it gets calls while it boots. Add one.`);
}

function portOf(port: Field, container: Field): number | undefined {
  const declared = container.at('ports').items.find((each) => each.at('name').text === port.text);
  return port.number ?? declared?.at('containerPort').number;
}
