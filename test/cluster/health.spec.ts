import { setTimeout as delay } from 'node:timers/promises';
import { beforeAll, expect, test } from '@jest/globals';
import { afterTest } from '../support/app.js';
import { eventually } from '../support/eventually.js';
import { apiServer, deployFixture, describePods, useNamespace } from './support/harness.js';

const MANAGEMENT_PORT = 9090;

describePods('health and shutdown under the kubelet', () => {
  const namespace = useNamespace();
  const deploy = (name: string, replicas: number, rules: { verbs: string[]; resources: string[] }[]) =>
    deployFixture(namespace, {
      name,
      program: '../../e2e/fixtures/draining-app',
      replicas,
      rules,
      env: { PORT: '8080', HOST: '0.0.0.0', MANAGEMENT_SERVER_PORT: String(MANAGEMENT_PORT), SHUTDOWN_HOOKS: 'after' },
      readinessPath: '/health/readiness',
      customize: ({ spec }) => {
        const probe = (path: string) => ({
          httpGet: { port: MANAGEMENT_PORT, path },
          periodSeconds: 1,
          timeoutSeconds: 5,
        });
        Object.assign(spec.template.spec.containers[0], {
          startupProbe: { ...probe('/health/startup'), failureThreshold: 120 },
          livenessProbe: probe('/health/liveness'),
        });
      },
    });
  const management = (ip: string, path: string) => fetch(`http://${ip}:${MANAGEMENT_PORT}${path}`);
  const podIndicator = async (ip: string) =>
    ((await (await management(ip, '/health')).json()) as any).details.kubernetes;
  beforeAll(() => deploy('web', 2, [{ verbs: ['get'], resources: ['pods'] }]), 300_000);

  test('the kubernetes indicator agrees with the API server', async () => {
    const [pod] = await namespace.pods('app=web');
    const { spec, status } = await namespace.get('pod', pod!.name);
    await eventually(async () =>
      expect(await podIndicator(pod!.ip)).toMatchObject({
        status: 'up',
        inside: true,
        namespace: namespace.name,
        podName: pod!.name,
        podIp: pod!.ip,
        hostIp: status.hostIP,
        serviceAccount: 'web',
        nodeName: spec.nodeName,
        labels: { app: 'web' },
      }),
    );
  });

  test('a pod with no Role is ready, and still knows its name', async () => {
    const [pod] = await deploy('bare', 1, []);
    const indicator = await podIndicator(pod!.ip);
    expect([indicator.status, indicator.podName, indicator.labels]).toEqual(['up', pod!.name, undefined]);
  });

  test('a rollout loses no GET or POST of a plain fetch to the ClusterIP', async () => {
    const url = `http://${(await namespace.get('service', 'web')).spec.clusterIP}/rows`;
    await eventually(() => fetch(url, { signal: AbortSignal.timeout(2000) }), 30_000);
    const old = (await namespace.pods('app=web')).map(({ name }) => name);
    const outcomes = new Set<string>();
    const end = new AbortController();
    afterTest(() => end.abort());
    const callers = ['GET', 'POST', 'GET', 'POST'].map(async (method) => {
      while (!end.signal.aborted) {
        const call = fetch(url, { method, signal: AbortSignal.timeout(20_000) });
        outcomes.add(await call.then((response) => response.text()).catch((error) => String(error.cause ?? error)));
        await delay(20);
      }
    });

    await namespace.kubectl('rollout', 'restart', 'deployment/web');
    await namespace.rolledOut('web');
    await eventually(
      async () => expect((await namespace.pods('app=web')).filter(({ name }) => old.includes(name))).toEqual([]),
      60_000,
    );
    end.abort();
    await Promise.all(callers);
    expect([...outcomes]).toEqual(['rows']);
  });

  test('a frozen API server fails no probe', async () => {
    afterTest(apiServer.restore);
    const pods = await namespace.pods('app=web');
    await apiServer.freeze();
    for (const path of ['/health', '/health/liveness', '/health/readiness', '/health/startup', '/info']) {
      for (const { ip } of pods) expect((await management(ip, path)).status).toBe(200);
    }
    await apiServer.restore();
    expect(await namespace.pods('app=web')).toMatchObject(pods.map(() => ({ ready: true, restarts: 0 })));
  });
});
