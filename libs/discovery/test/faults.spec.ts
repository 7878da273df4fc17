import { beforeEach, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { DiscoveryModule } from 'nest-cloud-kubernetes/discovery';
import type { EmbeddedApiServer } from 'nest-cloud-kubernetes/testing';
import { map } from 'rxjs';
import { startApi } from '../../../test/support/api.js';
import { elapse, useFastClock } from '../../../test/support/clock.js';
import { eventually } from '../../../test/support/eventually.js';
import { deploy, discover, slice } from './support.js';

/** An app that follows `a`, whose slices are a-1 and a-2. */
async function following(tls: boolean, env?: Record<string, string>) {
  const api = await startApi({ tls });
  deploy(api, 'a', '10.0.0.1');
  api.apply(slice('a', 'a-2', ['10.0.0.2']));
  const app = await discover(api, {}, { env });
  await app.hosts('a');
  await eventually(() => expect(api.openWatches).toBe(2));
  const becomes = (hosts: string[], stale: boolean, timeoutMs?: number) =>
    eventually(
      async () =>
        expect(await app.discovery.getState('a')).toMatchObject({ stale, instances: hosts.map((host) => ({ host })) }),
      timeoutMs,
    );
  const count = (verb: string) =>
    api.requests.filter((request) => request.verb === verb && request.resource === 'endpointslices').length;
  return { api, ...app, becomes, count };
}

beforeEach(useFastClock);

describe.each([
  ['HTTP/1.1', false],
  ['HTTP/2', true],
])('over %s', (_protocol, tls) => {
  test('an outage leaves the last state, marked stale, and what was deleted meanwhile is found', async () => {
    const { api, becomes, logs } = await following(tls);
    await api.stop();
    api.delete('EndpointSlice', 'a-2');
    api.faults.expire({ as: 'event' });
    await becomes(['10.0.0.1', '10.0.0.2'], true);
    await elapse(500);
    await api.resume();
    await becomes(['10.0.0.1'], false, 15_000);
    expect(logs.filter((line) => line.startsWith('WARN')).length).toBeLessThan(5);
  });

  test.each(['status', 'event'] as const)('a 410 as %s makes one new list', async (as) => {
    const { api, becomes, count } = await following(tls);
    api.faults.silenceWatches();
    api.delete('EndpointSlice', 'a-2');
    api.faults.expire({ as });
    api.faults.dropWatches();
    await becomes(['10.0.0.1'], false);
    expect(count('list')).toBe(2);
  });

  test('resets never leave a second watch or cause a list, and closing leaves nothing', async () => {
    const { api, app, becomes, count } = await following(tls);
    for (let i = 0; i < 20; i++) {
      api.faults[i % 2 ? 'dropWatches' : 'endWatches']();
      await elapse(20);
      expect(api.openWatches).toBeLessThanOrEqual(2);
    }
    api.delete('EndpointSlice', 'a-1');
    await becomes(['10.0.0.2'], false);
    expect(count('list')).toBe(1);
    await app.close();
    await eventually(() => expect(api.openConnections).toBe(0));
  });

  test('a watch outlasts the request timeout, and events may come in pieces', async () => {
    const { api, discovery, count } = await following(tls, { NEST_CLOUD_KUBERNETES_CLIENT_REQUESTTIMEOUT: '1s' });
    api.faults.splitEvents(7);
    await elapse(1300);
    api.addService('a', { annotations: { owner: 'Zoë 日本語日本語日本語' } });
    await eventually(async () =>
      expect((await discovery.getInstances('a'))[0].metadata.owner).toBe('Zoë 日本語日本語日本語'),
    );
    expect(count('watch')).toBe(1);
  });

  test('closing during start-up ends the look-up and the connection', async () => {
    const api = await startApi({ tls });
    api.faults.freeze();
    const { app, discovery } = await discover(api);
    const lookups = Promise.allSettled([discovery.getInstances('a'), discovery.getServices()]);
    await eventually(() => expect(api.openConnections).toBeGreaterThan(0));
    await app.close();
    expect(await lookups).toMatchObject([{ reason: { code: 'CLOSED' } }, { reason: { code: 'CLOSED' } }]);
    api.faults.thaw();
    await eventually(() => expect(api.openConnections).toBe(0));
  });
});

test('a change made while connections are silent, or the server is frozen, shows within 20 s', async () => {
  const apps = [await following(false), await following(true), await following(true)];
  const [frozen] = apps.slice(-1);
  for (const { api } of apps) {
    api.faults[api === frozen.api ? 'freeze' : 'silenceConnections']();
    api.delete('EndpointSlice', 'a-2');
  }
  const thawed = frozen.becomes(['10.0.0.1', '10.0.0.2'], true, 20_000).then(() => frozen.api.faults.thaw());
  await Promise.all([thawed, ...apps.map(({ becomes }) => becomes(['10.0.0.1'], false, 20_000))]);
});

test('watches that end at once are retried ever more slowly, and Retry-After is obeyed', async () => {
  const { api, becomes, count } = await following(false);
  api.faults.endWatchesAtOnce(true);
  api.faults.endWatches();
  await elapse(1500);
  expect(count('watch')).toBeLessThan(7);

  const isSlices = (request: any) => request.resource === 'endpointslices';
  api.faults.failNext({ status: 429, retryAfterSeconds: 3, match: isSlices });
  api.faults.endWatchesAtOnce(false);
  api.delete('EndpointSlice', 'a-2');
  await becomes(['10.0.0.1'], false, 20_000);
  const [refused, accepted] = api.requests.filter(isSlices).slice(-2);
  expect(accepted.at - refused.at).toBeGreaterThanOrEqual(3000);
});

test('a 403 names the verb, resource, namespace and rule, and mending it needs no restart', async () => {
  const { api, discovery, hosts, becomes } = await following(false);
  deploy(api, 'b', '10.0.0.9');
  api.faults.allow([{ verbs: ['list', 'watch'], resources: ['services'] }]);
  api.faults.dropWatches();
  await expect(discovery.getInstances('b')).rejects.toMatchObject({
    code: 'KUBERNETES_FORBIDDEN',
    message: expect.stringMatching(
      /may not list endpointslices in namespace "default".*apiGroups: \["discovery.k8s.io"\], resources: \["endpointslices"\], verbs: \["get", "list", "watch"\]/,
    ),
  });
  await becomes(['10.0.0.1', '10.0.0.2'], true);
  api.faults.reset();
  await eventually(async () => expect(await hosts('b')).toEqual(['10.0.0.9']));
});

// Nest 11 closes global modules by their import order, so a user's hook can come between two of ours.
test("a first look-up just after the module's own shutdown hook is answered", async () => {
  const { app, discovery } = await following(false);
  app.get(DiscoveryModule).onApplicationShutdown();
  const answer = Promise.race([discovery.getInstances('b'), elapse(2000).then(() => 'no answer')]);
  await expect(answer).rejects.toMatchObject({ code: 'CLOSED' });
});

test('a malformed object or line harms no other', async () => {
  const { api, becomes, logs } = await following(false);
  api.apply({ ...slice('a', 'bad', []), endpoints: 'nonsense' });
  api.apply({ ...slice('a', 'odd', []), endpoints: [null, { addresses: [7] }, { addresses: ['evil/@host'] }, {}] });
  await eventually(() =>
    expect(logs).toContainEqual(expect.stringContaining('Skipped a malformed version of EndpointSlice "default/bad"')),
  );
  api.faults.sendRaw('{"type":"ADDED","object":{}}');
  api.faults.sendRaw('{not json');
  api.delete('EndpointSlice', 'a-2');
  await becomes(['10.0.0.1'], false);
});

test('a subscriber that throws or rejects is logged, and the others go on', async () => {
  const { api, discovery, logs } = await following(false);
  const fail = (): any => {
    throw new Error('boom');
  };
  const sizes: number[] = [];
  discovery.watch('a').subscribe(fail);
  discovery.watch('a').subscribe((async () => fail()) as () => void);
  discovery.watch('a').pipe(map(fail)).subscribe();
  discovery.watch('a').subscribe(({ length }) => sizes.push(length));
  api.delete('EndpointSlice', 'a-2');
  await eventually(() =>
    expect([sizes, logs.filter((line) => line.includes('A subscriber failed: boom')).length]).toEqual([[2, 1], 5]),
  );
});

test('any sequence of changes and faults ends with the cache equal to the server', async () => {
  const name = fc.constantFrom('a', 'b', 'c');
  const step = fc.oneof(
    fc.tuple(name, fc.nat(3), fc.nat(9)).map(
      ([service, n, host]) =>
        (api: EmbeddedApiServer) =>
          api.apply(slice(service, `s${n}`, [`10.0.${n}.${host}`])),
    ),
    fc.nat(3).map((n) => (api: EmbeddedApiServer) => api.delete('EndpointSlice', `s${n}`)),
    name.map((service) => (api: EmbeddedApiServer) => api.addService(service)),
    name.map((service) => (api: EmbeddedApiServer) => api.delete('Service', service)),
    fc.constantFrom<(api: EmbeddedApiServer) => unknown>(
      (api) => api.faults.dropWatches(),
      (api) => api.faults.endWatches(),
      (api) => api.faults.expire({ as: 'event' }),
      (api) => api.faults.expire({ as: 'status' }),
      (api) => api.faults.failNext({ status: 500 }),
      (api) => api.faults.sendRaw('}'),
      (api) => api.faults.splitEvents(100),
      (api) => api.stop().then(() => api.resume()),
    ),
  );
  const runs = fc.sample(
    fc.tuple(fc.array(fc.tuple(step, fc.nat(80)), { minLength: 10, maxLength: 25 }), fc.boolean(), fc.nat(40)),
    { seed: 10, numRuns: 30 },
  );
  const apps = [];
  for (const [steps, tls, listAt] of runs) {
    const api = await startApi({ tls });
    for (const service of 'ab') api.addService(service);
    apps.push({ api, steps, listAt, ...(await discover(api)) });
  }
  // Side by side, since most of a run is spent in back-off.
  await Promise.all(
    apps.map(async ({ api, steps, listAt, discovery }) => {
      for (const service of 'abc') discovery.watch(service).subscribe();
      for (const [i, [apply, pauseMs]] of steps.entries()) {
        await apply(api);
        if (i === listAt) discovery.getServices().catch(() => {});
        await elapse(pauseMs);
      }
      for (const service of 'abc') {
        const slices = api.get('Service', service)
          ? api
              .list('EndpointSlice')
              .filter((each: any) => each.metadata.labels['kubernetes.io/service-name'] === service)
          : [];
        const instances = slices
          .map((each: any) => each.endpoints[0].addresses[0] as string)
          .sort()
          .map((host) => ({ host }));
        await eventually(
          async () => expect(await discovery.getState(service)).toMatchObject({ stale: false, instances }),
          40_000,
        );
      }
    }),
  );
}, 90_000);
