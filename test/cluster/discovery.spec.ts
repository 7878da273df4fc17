import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { DiscoveryClient, DiscoveryModule, type DiscoveryOptions } from 'nest-cloud-kubernetes/discovery';
import { CoreV1Api } from '@kubernetes/client-node';
import { KubernetesClient } from 'nest-cloud-kubernetes/kubernetes';
import { slice } from '../../libs/discovery/test/support.js';
import { afterTest, boot, folderWith } from '../support/app.js';
import { eventually } from '../support/eventually.js';
import {
  apiServer,
  CONTEXT,
  deployFixture,
  describeCluster,
  describeLab,
  describePods,
  KUBECONFIG,
  NODE_IP,
  useNamespace,
} from './support/harness.js';

const READ = [{ verbs: ['list', 'watch'], resources: ['services', 'endpointslices'] }];

function service(name: string, ports: Record<string, number>, labels = {}, spec = {}) {
  return {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name, labels },
    spec: { ports: Object.entries(ports).map(([portName, port]) => ({ name: portName, port })), ...spec },
  };
}

async function discover(env: Record<string, string>, options: DiscoveryOptions = {}) {
  const { app } = await boot({ env, imports: [DiscoveryModule.forRoot(options)] });
  const discovery = app.get(DiscoveryClient);
  const uris = async (query: Parameters<DiscoveryClient['getState']>[0]) =>
    (await discovery.getState(query)).instances.map(({ uri }) => uri);
  return { app, discovery, uris };
}

describeCluster('discovery on a real API server', () => {
  const namespace = useNamespace();

  test('labels, ports, filters and metadata', async () => {
    const ports = { server: 8080, management: 8081 };
    await namespace.apply(
      service('a', { server: 8080 }, { group: 'A' }),
      slice('a', 'a', ['10.200.0.11'], { ports: { server: 8080 } }),
      service('b', ports, { group: 'B' }),
      slice('b', 'b', ['10.200.0.12'], { ports }),
    );
    const { env } = await namespace.serviceAccount('reader', READ);
    expect(await (await discover(env, { serviceLabels: { group: 'A' } })).discovery.getServices()).toEqual(['a']);
    expect(await (await discover(env, { filter: 'spec.ports.size() == 2' })).discovery.getServices()).toEqual(['b']);
    const { discovery, uris } = await discover(env, { primaryPortName: 'management' });
    expect([await uris('a'), await uris('b')]).toEqual([['http://10.200.0.11:8080'], ['http://10.200.0.12:8081']]);
    expect((await discovery.getInstances('b'))[0].metadata).toEqual({
      group: 'B',
      'port.server': '8080',
      'port.management': '8081',
      k8s_namespace: namespace.name,
      type: 'ClusterIP',
    });
  });

  test('a Service is found the moment it appears, with IPv6 too', async () => {
    const { uris } = await discover((await namespace.serviceAccount('reader', READ)).env);
    expect(await uris('later')).toEqual([]);
    await namespace.apply(
      service('later', { http: 80 }),
      slice('later', 'later', ['fd00::1'], { addressType: 'IPv6' }),
    );
    await eventually(async () => expect(await uris('later')).toEqual(['http://[fd00::1]:8080']));
    await namespace.kubectl('delete', 'service', 'later');
    await eventually(async () => expect(await uris('later')).toEqual([]));
  });

  test('a 403 names the rule, and adding it needs no restart; a bad token is told apart', async () => {
    const { env } = await namespace.serviceAccount('late', []);
    const { discovery } = await discover(env);
    await expect(discovery.getInstances('a')).rejects.toThrow(
      `serviceaccount:${namespace.name}:late may not list services in namespace "${namespace.name}"`,
    );
    await namespace.serviceAccount('late', READ);
    await eventually(async () => expect(await discovery.getInstances('a')).toHaveLength(1), 20_000);
    const stranger = await discover({ ...env, NEST_CLOUD_KUBERNETES_CLIENT_OAUTHTOKEN: 'wrong' });
    await expect(stranger.discovery.getServices()).rejects.toMatchObject({ code: 'KUBERNETES_UNAUTHORIZED' });
  });
});

describeLab('discovery through faults of a real API server', () => {
  const namespace = useNamespace();

  test('when the token is revoked and replaced, the 401 makes it read the new one', async () => {
    const { client } = (await namespace.serviceAccount('rotating', READ)).options;
    const { hostname, port } = new URL(client.masterUrl);
    const folder = folderWith({ token: client.oauthToken, 'ca.crt': client.caCertData, namespace: namespace.name });
    const { uris } = await discover({
      KUBECONFIG: '',
      KUBERNETES_SERVICE_HOST: hostname,
      KUBERNETES_SERVICE_PORT: port,
      NEST_CLOUD_KUBERNETES_CLIENT_SERVICEACCOUNTPATH: folder,
    });
    expect(await uris('absent')).toEqual([]);

    await namespace.kubectl('delete', 'serviceaccount', 'rotating');
    writeFileSync(join(folder, 'token'), (await namespace.serviceAccount('rotating', READ)).options.client.oauthToken);
    await eventually(
      () => expect(namespace.kubectl('get', 'services', `--token=${client.oauthToken}`)).rejects.toThrow('logged in'),
      30_000,
    );
    await namespace.apply(service('rotated', { http: 80 }), slice('rotated', 'rotated', ['10.200.0.11']));
    expect(await uris('rotated')).toEqual(['http://10.200.0.11:8080']);
  });

  async function following(name: string) {
    afterTest(apiServer.restore);
    await namespace.apply(
      service(name, { http: 80 }),
      slice(name, `${name}-1`, ['10.200.0.11']),
      slice(name, `${name}-2`, ['10.200.0.12']),
    );
    const app = await discover({
      KUBECONFIG: KUBECONFIG!,
      NEST_CLOUD_KUBERNETES_ENABLED: 'true',
      NEST_CLOUD_KUBERNETES_CLIENT_CONTEXT: CONTEXT!,
      KUBERNETES_NAMESPACE: namespace.name,
    });
    const becomes = (count: number, stale: boolean, timeoutMs: number) =>
      eventually(
        async () => expect(await app.discovery.getState(name)).toMatchObject({ stale, instances: { length: count } }),
        timeoutMs,
      );
    await becomes(2, false, 10_000);
    return { ...app, becomes };
  }

  test.each(['kill', 'freeze'] as const)(
    'after a %s the last state stays, and a later deletion shows within 15 s',
    async (fault) => {
      const { becomes } = await following(fault);
      await apiServer[fault]();
      await becomes(2, true, 20_000);
      await apiServer.restore();
      await namespace.kubectl('delete', 'endpointslice', `${fault}-2`);
      await becomes(1, false, 15_000);
    },
  );

  test('the typed APIs use the same kubeconfig, and all namespaces can be in scope', async () => {
    const { app } = await following('typed');
    const core = await app.get(KubernetesClient).api(CoreV1Api);
    expect((await core.readNamespacedService({ name: 'typed', namespace: namespace.name })).kind).toBe('Service');
    const { uris } = await discover((await namespace.admin()).env, { allNamespaces: true });
    expect(await uris({ serviceId: 'kubernetes.default', scheme: 'https' })).toEqual([`https://${NODE_IP}:6443`]);
  });
});

describePods('discovery of real pods', () => {
  const namespace = useNamespace();

  test('every address mode and backend leads to a pod', async () => {
    const pods = await deployFixture(namespace, { name: 'web', program: 'pod-name', replicas: 2 });
    const spec = (more: object) => ({
      selector: { app: 'web' },
      ports: [{ name: 'http', port: 80, targetPort: 8080 }],
      ...more,
    });
    await namespace.apply(
      service('headless', {}, {}, spec({ clusterIP: 'None' })),
      service('outside', {}, {}, spec({ type: 'NodePort', externalTrafficPolicy: 'Local' })),
    );
    const { env } = await namespace.admin();
    const podUris = pods.map(({ ip }) => `http://${ip}:8080`).sort();

    const { discovery, uris } = await discover(env, {
      metadata: { addPodLabels: true },
      services: { outside: { addressMode: 'external' } },
    });
    await eventually(async () => expect((await uris('web')).sort()).toEqual(podUris));
    expect((await discovery.getInstances('web'))[0]).toMatchObject({
      zone: 'zone-a',
      nodeName: 'lab',
      podName: expect.stringMatching(/^web-/),
      metadata: { app: 'web' },
    });
    await eventually(async () => {
      const [uri] = await uris('outside');
      expect(uri).toMatch(`http://${NODE_IP}:3`);
      expect(await (await fetch(uri, { signal: AbortSignal.timeout(2000) })).text()).toContain('web-');
    });

    const byDns = await discover(
      { KUBERNETES_NAMESPACE: namespace.name, NEST_CLOUD_KUBERNETES_ENABLED: 'false' },
      { backends: ['dns'], dns: { servers: [NODE_IP], refresh: 500 } },
    );
    const { clusterIP } = (await namespace.get('service', 'web')).spec;
    await eventually(async () => expect(await byDns.uris('web')).toEqual([`http://${clusterIP}:80`]), 20_000);
    await eventually(async () => expect(await byDns.uris('headless')).toEqual(podUris), 20_000);
  });
});
