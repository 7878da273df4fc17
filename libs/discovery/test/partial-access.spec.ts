import { describe, expect, test } from '@jest/globals';
import { absent, createInstance, type DiscoveryBackend, type ServiceState } from 'nest-cloud-kubernetes/core';
import { BehaviorSubject } from 'rxjs';
import { startApi } from '../../../test/support/api.js';
import { eventually } from '../../../test/support/eventually.js';
import { deploy, discover } from './support.js';

const READ = { verbs: ['list', 'watch'], resources: ['services', 'endpointslices'] };

describe('a failure elsewhere does not keep instances that are known to be gone', () => {
  test.each([
    ['a forbidden namespace', { namespaces: ['default', 'closed'] }, 'EndpointSlice', 'a-1'],
    ['a forbidden namespace', { namespaces: ['default', 'closed'] }, 'Service', 'a'],
    ['forbidden pods', { metadata: { addPodLabels: true } }, 'EndpointSlice', 'a-1'],
  ])('%s, %j, and a deleted %s', async (_what, options, kind, name) => {
    const api = await startApi();
    deploy(api, 'a', '10.0.0.1');
    api.faults.allow([{ ...READ, namespace: 'default' }]);
    const { hosts } = await discover(api, options);
    expect(await hosts('a')).toEqual(['10.0.0.1']);
    api.delete(kind, name);
    await eventually(async () => expect(await hosts('a')).toEqual([]));
  });

  test.each([
    ['kubernetes', 'own'],
    ['own', 'kubernetes'],
  ])('a failing backend, in the order %s, %s', async (...order) => {
    const api = await startApi();
    api.faults.allow([]);
    const states = new BehaviorSubject<ServiceState>({
      instances: [createInstance({ serviceId: 'a', host: 'h', port: 1 })],
      stale: false,
    });
    const own: DiscoveryBackend = { name: 'own', getServices: async () => [], follow: () => states };
    const { hosts, logs } = await discover(api, {
      backends: order.map((name) => (name === 'own' ? own : 'kubernetes')),
    });
    expect(await hosts('a')).toEqual(['h']);
    states.next(absent('unknown-service', 'It is gone.'));
    await eventually(() => expect(logs.join()).toContain('may not list services'));
    await eventually(async () => expect(await hosts('a')).toEqual([]));
  });
});

test("a call does not stray to another namespace while the app's own cannot be read", async () => {
  const api = await startApi();
  deploy(api, 'a', '10.0.0.1');
  deploy(api, 'a', '10.0.0.2', { namespace: 'uat' });
  api.faults.allow([{ ...READ, namespace: 'uat' }]);
  const { discovery, uris } = await discover(api, { namespaces: ['default', 'uat'] });
  const call = { serviceId: 'a', scheme: 'http' };
  expect((await discovery.getState(call)).absence?.error).toMatchObject({ code: 'KUBERNETES_FORBIDDEN' });
  api.faults.reset();
  await eventually(async () => expect(await uris(call)).toEqual(['http://10.0.0.1:8080']));
});

test('a Role for named Services still serves look-ups after a refused getServices()', async () => {
  const api = await startApi();
  deploy(api, 'a', '10.0.0.1');
  api.faults.allow([
    { ...READ, resources: ['services'], resourceNames: ['a'] },
    { ...READ, resources: ['endpointslices'] },
  ]);
  const { discovery, hosts } = await discover(api);
  await expect(discovery.getServices()).rejects.toMatchObject({ code: 'KUBERNETES_FORBIDDEN' });
  expect(await hosts('a')).toEqual(['10.0.0.1']);
});
