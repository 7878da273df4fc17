import { expect, test } from '@jest/globals';
import { DiscoveryModule, KubernetesModule } from 'nest-cloud-kubernetes';
import { EurekaModule } from 'nest-cloud-kubernetes/eureka';
import { startApi } from '../../../test/support/api.js';
import { eventually } from '../../../test/support/eventually.js';
import { startRegistry } from '../../../test/support/eureka.js';
import { freePort } from '../../../test/support/free-port.js';

const BRIDGE = { bridge: { enabled: true, refreshInterval: 50 } };

async function cluster() {
  const api = await startApi();
  api.addService('catalog', {
    labels: { 'app.kubernetes.io/name': 'catalog' },
    annotations: { big: 'x'.repeat(40_000) },
  });
  const pod = api.addInstance('catalog', { port: 8080, podName: 'pod', zone: 'zone-a' });
  const imports = [
    KubernetesModule.forRoot(api.options),
    DiscoveryModule.forRoot({ instances: { fixed: ['http://127.0.0.1:1'] } }),
  ];
  return { api, pod, imports, id: `pod.${api.namespace}:catalog:8080` };
}

test('pods are in the very first fetch, and come and go in deltas', async () => {
  const { api, pod, imports, id } = await cluster();
  const { instances, ids, json, status } = await startRegistry(BRIDGE, { imports });
  const [listed, ...others] = await instances();
  expect(listed).toMatchObject({ app: 'CATALOG', instanceId: id, hostName: '127.0.0.1', vipAddress: 'catalog' });
  expect(listed.metadata).toMatchObject({ 'app.kubernetes.io/name': 'catalog', zone: 'zone-a' });
  expect([listed.metadata.big, others, await status('DELETE', `apps/catalog/${id}`)]).toEqual([undefined, [], 404]);

  api.addInstance('late', { port: 1, podName: 'new' });
  pod.setReady(false);
  await eventually(async () => expect(await ids()).toEqual([`new.${api.namespace}:late:1`]));
  expect((await instances('apps/delta')).map(({ actionType }) => actionType)).toEqual(['DELETED', 'ADDED']);
  expect((await json('apps/delta')).applications.apps__hashcode).toBe('UP_1_');
  api.delete('Service', 'late');
  await eventually(async () => expect(await ids()).toEqual([]));
});

test('a pod that registers itself is listed once, and an outage of the API server removes nothing', async () => {
  const { api, imports, id } = await cluster();
  const { register, ids, status } = await startRegistry(BRIDGE, { imports });
  expect(await ids()).toEqual([id]);
  await register('catalog', 'own');
  expect(await ids()).toEqual(['own']);
  await api.close();
  await status('DELETE', 'apps/catalog/own');
  expect(await ids()).toEqual([id]);
});

test("bridged pods are not copied to peers, nor kept alive by the node's own Eureka client", async () => {
  const { pod, imports, id } = await cluster();
  const port = await freePort();
  const client = { serviceUrl: { defaultZone: `http://127.0.0.1:${port}/eureka/` }, registerWithEureka: false };
  const echo = EurekaModule.forRoot({ client: { ...client, registryFetchIntervalSeconds: 0.05 } });
  const bridging = await startRegistry(BRIDGE, { imports: [...imports, echo], port });
  await bridging.register('orders', 'own');
  expect(await bridging.ids()).toEqual([id, 'own']);
  expect(await (await startRegistry({ client })).ids()).toEqual(['own']);
  pod.remove();
  await eventually(async () => expect(await bridging.ids()).toEqual(['own']));
});

test('without DiscoveryModule the bridge stops the boot, and with Kubernetes off it says so', async () => {
  await expect(startRegistry(BRIDGE)).rejects.toMatchObject({ code: 'MODULE_MISSING' });
  const { ids, logs } = await startRegistry(BRIDGE, { imports: [DiscoveryModule.forRoot()] });
  expect([await ids(), logs.join()]).toEqual([[], expect.stringContaining('The bridge lists nothing')]);
});
