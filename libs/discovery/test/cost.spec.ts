import { expect, jest, test } from '@jest/globals';
import { startApi } from '../../../test/support/api.js';
import { useFastClock } from '../../../test/support/clock.js';
import { eventually } from '../../../test/support/eventually.js';
import { deploy, discover, slice } from './support.js';

async function withServices(count: number) {
  const api = await startApi({ tls: true });
  const names = Array.from({ length: count }, (_, i) => `s${i}`);
  for (const name of names) deploy(api, name, '10.0.0.1');
  return { api, names };
}

test('a warm look-up makes no API call, and only the service asked for is read', async () => {
  const { api } = await withServices(20);
  const { hosts } = await discover(api);
  for (let i = 0; i < 100; i++) await hosts('s3');
  await eventually(() => expect(api.openWatches).toBe(2));
  expect(
    api.requests.map(({ query }) => query.fieldSelector ?? query.labelSelector).sort((a, b) => a.localeCompare(b)),
  ).toEqual([...Array(2).fill('kubernetes.io/service-name=s3'), ...Array(2).fill('metadata.name=s3')]);
});

test('a first look-up asks for the Service and its slices at once, unless its mode needs no slices', async () => {
  const { api } = await withServices(2);
  const { discovery } = await discover(api, { services: { s0: { addressMode: 'service' } } });

  api.faults.delay(5000);
  for (const name of ['s0', 's1']) discovery.watch(name).subscribe();
  await eventually(() => expect(api.requests).toHaveLength(3), 4000);
  expect(api.requests.flatMap(({ query }) => query.labelSelector ?? [])).toEqual(['kubernetes.io/service-name=s1']);
});

test.each([
  [200, 400],
  [1200, 2],
])(
  'following %i services takes %i watches on at most five connections, and a change to each arrives',
  async (count, watches) => {
    const { api, names } = await withServices(count);
    const { hosts } = await discover(api);
    expect((await Promise.all(names.map(hosts))).flat()).toHaveLength(count);
    await eventually(() => expect(api.openWatches).toBe(watches));
    expect(api.openConnections).toBeLessThanOrEqual(5);
    for (const name of names) api.apply(slice(name, `${name}-1`, ['10.0.0.2']));
    await eventually(async () =>
      expect(new Set((await Promise.all(names.map(hosts))).flat())).toEqual(new Set(['10.0.0.2'])),
    );
  },
);

test.each<any>(['', 'a,b', 'a=b', '../secrets', 'A', 'a b', 'a\n', 'a'.repeat(300), '__proto__', ['a'], undefined, {}])(
  'the name %j reaches no request',
  async (name) => {
    const api = await startApi();
    expect([await (await discover(api)).hosts(name), api.requests]).toEqual([[], []]);
  },
);

test('unknown names do not pile up, and idle ones are let go', async () => {
  // Watches are renewed after about 10 s, so in real time a slow machine would count more requests.
  useFastClock();
  const api = await startApi();
  for (const name of ['idle', 'watched']) deploy(api, name, '10.0.0.1');
  const { hosts, discovery } = await discover(api);
  await hosts('idle');
  discovery.watch('watched').subscribe();
  for (let i = 0; i < 100; i++) await hosts(`unknown-${i}`);
  await eventually(() => expect(api.openWatches).toBe(4 + 16));
  for (let i = 100; i < 3000; i++) await hosts(`unknown-${i}`);
  await eventually(() => expect([api.openWatches, discovery.followed().length]).toEqual([3, 2 + 16]));
  expect(api.requests.length).toBeLessThan(500);

  jest.advanceTimersByTime(12 * 60_000);
  await eventually(() => expect([api.openWatches, discovery.followed().length]).toEqual([2, 1]));
  api.apply(slice('watched', 'watched-1', ['10.0.0.2']));
  await eventually(async () => expect(await hosts('watched')).toEqual(['10.0.0.2']));
});

test('made-up cluster domains after a real name do not pile up', async () => {
  const api = await startApi();
  deploy(api, 'a', '10.0.0.1');
  const { discovery, hosts } = await discover(api, { instances: { 'b.default.svc.corp': ['127.0.0.1:1'] } });
  for (let i = 0; i < 50; i++) expect(await hosts(`a.default.svc.domain${i}`)).toEqual(['10.0.0.1']);
  expect(discovery.followed()).toHaveLength(1);
  expect(await hosts('b.default.svc.corp')).toEqual(['127.0.0.1']);
});

test('made-up ports of a fixed address stop piling up at a limit, which spares what is watched', async () => {
  const { discovery } = await discover(undefined, { instances: { a: ['127.0.0.1:1'] } });
  discovery.watch('a').subscribe();
  for (let port = 1; port <= 17_000; port++) await discovery.getState({ serviceId: 'a', port });
  expect(discovery.followed()).toHaveLength(16_384);
  expect(discovery.followed().some(({ query }) => query.port === undefined)).toBe(true);
});
