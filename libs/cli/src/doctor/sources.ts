import {
  bindConfigSettings,
  ConfigSources,
  describeSource,
  type PlannedSource,
  planSources,
} from 'nest-cloud-kubernetes/config/internal';
import { messageOf } from 'nest-cloud-kubernetes/core/internal';
import { LayeredEnvironment } from 'nest-cloud-kubernetes/environment/internal';
import { READ } from 'nest-cloud-kubernetes/kubernetes/internal';
import type { App } from '../app/app.js';
import { checkSchemas } from '../app/schemas.js';
import type { Visit } from './connection.js';

const ONCE = ['--nest.cloud.kubernetes.reload.enabled=false'];
const NO_MOUNTS = ['--nest.cloud.kubernetes.config.paths=', '--nest.cloud.kubernetes.secrets.paths='];

/** Looks for each source, and then loads them all as the app's boot does. Gives the result, if there is one. */
export async function checkSources(app: App, visit: Visit): Promise<LayeredEnvironment | undefined> {
  const { cluster, report } = visit;
  // Away from the pod, its mounts and variables are not at hand.
  const isWhole = visit.pod.inside || visit.command.local;
  let sources: ConfigSources | undefined;
  const boot = app.surroundings.read(isWhole ? ONCE : [...ONCE, ...NO_MOUNTS]);
  if (app.options.config) {
    const settings = bindConfigSettings(app.boot, app.options.config);
    const usable: boolean[] = [];
    for (const source of planSources(settings, boot, cluster.namespace)) usable.push(await checkSource(source, visit));
    for (const { path } of isWhole ? [] : [...settings.secrets.paths, ...settings.configMaps.paths])
      report.add('note', `The mount ${path} can be checked only in the pod.`);
    if (usable.includes(false)) return undefined;
    sources = new ConfigSources(boot, cluster, app.options.config, report);
  }
  const environment = await LayeredEnvironment.load(boot, sources, report);
  report.add('ok', `All are well-formed. From lowest to highest: ${environment.status.sources.join(', ')}`);
  await checkSchemas(
    { ...app, environment },
    { names: isWhole ? [] : [''], hasVariables: !isWhole, holder: "the pod's variables or mounts" },
    report,
  );
  return environment;
}

/** Whether the boot gets past this source. */
async function checkSource(source: PlannedSource, { cluster, report }: Visit): Promise<boolean> {
  const { resource, namespace, name, labelSelector, need } = source;
  const title = describeSource(source);
  try {
    const { items } = await cluster.api.request<{ items?: unknown[] | null }>({
      verb: 'list',
      access: { resource, namespace, verbs: READ, names: name === undefined ? undefined : [name] },
      query: { labelSelector, fieldSelector: name && `metadata.name=${name}` },
    });
    if (items?.length) report.add('ok', `${title} exists.`);
    else if (need === 'required') report.error(`There is no ${title}. Create it, or mark the source as optional.`);
    else report.add('ok', `${title} is absent, which it may be.`);
    return Boolean(items?.length) || need !== 'required';
  } catch (error) {
    report.add(need === 'implied' ? 'warn' : 'FAIL', `Cannot read the ${title}. ${messageOf(error)}`);
    return need === 'implied';
  }
}
