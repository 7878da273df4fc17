import { describe, expect, test } from '@jest/globals';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInstance, type ServiceInstance, type ServiceState } from 'nest-cloud-kubernetes/core';
import { DiscoveryModule } from 'nest-cloud-kubernetes/discovery';
import { Environment } from 'nest-cloud-kubernetes/environment';
import { LoadBalancer, LoadBalancerModule, type LoadBalancerOptions } from 'nest-cloud-kubernetes/loadbalancer';
import { BehaviorSubject } from 'rxjs';
import { boot, type ProcessInput } from '../../../test/support/app.js';
import { eventually } from '../../../test/support/eventually.js';
import { balanceInCluster, balanceOver, hang, startPod, startPods, status } from './pods.js';

type Pods = Record<string, Partial<ServiceInstance>>;

/** A balancer whose every service has these instances. */
async function among(
  pods: Pods,
  options: LoadBalancerOptions = {},
  state: Partial<ServiceState> = {},
  input: ProcessInput = {},
) {
  const stateOf = (listed: Pods): ServiceState => ({
    stale: false,
    ...state,
    instances: Object.entries(listed).map(([instanceId, pod]) =>
      createInstance({ serviceId: 'shop', host: '127.0.0.1', port: 1, instanceId, ...pod }),
    ),
  });
  const states = new BehaviorSubject(stateOf(pods));
  const backends = [{ name: 'listed', getServices: async () => ['shop'], follow: () => states }];
  const booted = await boot({
    ...input,
    imports: [DiscoveryModule.forRoot({ backends }), LoadBalancerModule.forRoot(options)],
  });
  const balancer = booted.app.get(LoadBalancer);
  const counts = async (picks: number, choice = {}, service = 'shop') => {
    const seen: Record<string, number> = {};
    for (let i = 0; i < picks; i++) {
      const { instanceId } = await balancer.choose(service, choice);
      seen[instanceId] = (seen[instanceId] ?? 0) + 1;
    }
    return seen;
  };
  const chosen = async (choice = {}, service = 'shop') => Object.keys(await counts(300, choice, service)).sort();
  return { ...booted, balancer, counts, chosen, list: (listed: Pods) => states.next(stateOf(listed)) };
}

describe('strategies', () => {
  test('round robin chooses for each request despite keep-alive, and takes in a new pod at once', async () => {
    const { add, tally, traffic } = await balanceInCluster({ strategy: 'round-robin' });
    const pods = await startPods('a', 'b', 'c', 'd', 'e', 'f');
    for (const pod of pods.slice(0, 5)) add(pod);
    expect(await tally(100)).toEqual({ a: 20, b: 20, c: 20, d: 20, e: 20 });
    expect(pods.map(({ sockets }) => sockets.size)).toEqual([1, 1, 1, 1, 1, 0]);
    add(pods[5]!);
    await eventually(() => expect(traffic()).toHaveLength(6));
    expect(await tally(6)).toEqual({ a: 1, b: 1, c: 1, d: 1, e: 1, f: 1 });
  });

  test.each(['latency', 'random', 'least-in-flight', 'consistent-hash'] as const)(
    '%s spreads evenly',
    async (strategy) => {
      const { counts } = await among({ a: {}, b: {}, c: {} }, { strategy });
      const seen = Object.values(await counts(3000));
      expect(seen.map((count) => count > 800 && count < 1200)).toEqual([true, true, true]);
    },
  );

  test('weighted follows the metadata, where a bad weight is 1', async () => {
    const weights = { a: 'heavy', b: '2', c: '3', d: '-1' };
    const pods = Object.fromEntries(Object.entries(weights).map(([id, weight]) => [id, { metadata: { weight } }]));
    const { counts } = await among(pods, { strategy: 'weighted' });
    expect(await counts(70)).toEqual({ a: 10, b: 20, c: 30, d: 10 });
  });

  test.each(['latency', 'least-in-flight'] as const)('%s avoids a pod that does not answer', async (strategy) => {
    const pods = [await startPod('a', hang), await startPod('b')];
    const { text } = await balanceOver(pods, { strategy });
    for (let i = 0; i < 40; i++) {
      const stuck = new Promise((resolve) => (pods[0]!.handler = resolve));
      await Promise.race([text('http://shop/').catch(() => {}), stuck]);
    }
    expect(pods[0]!.requests).toHaveLength(1);
    await pods[0]!.stop();
  });

  test('consistent hash moves only the keys of a pod that leaves', async () => {
    const { balancer, list } = await among({ a: {}, b: {}, c: {}, d: {} }, { strategy: 'consistent-hash' });
    const owners = () =>
      Promise.all(
        Array.from({ length: 1000 }, async (_, i) => (await balancer.choose('shop', { key: `k${i}` })).instanceId),
      );
    const before = await owners();
    list({ c: {}, b: {}, a: {} });
    const moved = (await owners()).flatMap((owner, i) => (owner === before[i] ? [] : [before[i]]));
    expect(new Set(moved)).toEqual(new Set(['d']));
    expect(Math.abs(moved.length - 250)).toBeLessThan(50);
  });

  test('consistent hash takes its key from a header', async () => {
    const options = { strategy: 'consistent-hash', hashHeader: 'X-User' } as const;
    const { tally } = await balanceOver(await startPods('a', 'b', 'c'), options);
    expect(Object.values(await tally(30, 'http://shop/', { headers: { 'x-user': 'ada' } }))).toEqual([30]);
  });

  test("the user's own sees the call, and its faults are named", async () => {
    const strategy: LoadBalancerOptions['strategy'] = (candidates, call) =>
      candidates.find(({ instance }) => instance.instanceId === call.header('pod')!.toLowerCase());
    const { balancer, chosen } = await among({ a: {}, b: {} }, { clients: { shop: { strategy } } });
    expect(await chosen({ headers: { Pod: 'B' } })).toEqual(['b']);
    await expect(balancer.choose('shop', { headers: { pod: 'z' } })).rejects.toMatchObject({ code: 'STRATEGY_FAILED' });
    await expect(balancer.request('http://shop')).rejects.toMatchObject({ code: 'STRATEGY_FAILED' });
  });
});

describe('places', () => {
  const caller = { zone: 'east', nodeName: 'n1' };
  const hint = (zones: string[], nodes: string[] = []) => ({ hints: { zones, nodes } });

  test('a zone is preferred on request, while it has pods', async () => {
    const pods = { a: { zone: 'East' }, b: { zone: 'west' }, c: { zone: 'west' } };
    const clients = { shop: { zonePreference: { enabled: true } } };
    const { chosen, list } = await among(pods, { clients }, { caller });
    expect(await chosen()).toEqual(['a']);
    expect(await chosen({}, 'other')).toEqual(['a', 'b', 'c']);
    list({ b: pods.b, c: pods.c });
    expect(await chosen()).toEqual(['b', 'c']);
  });

  test('calls spill over from a zone that is busy or failing', async () => {
    const { add, text, tally } = await balanceInCluster({
      zone: 'east',
      zonePreference: { enabled: true, maxInFlight: 2 },
    });
    const [near, far] = [await startPod('near', hang), await startPod('far')];
    add(near, { zone: 'east' });
    add(far, { zone: 'west' });
    const held = [text('http://shop/'), text('http://shop/')];
    await eventually(() => expect(near.requests).toHaveLength(2));
    expect(await tally(10)).toEqual({ far: 10 });
    await near.stop();
    expect(await Promise.all(held)).toEqual(['far', 'far']);
    expect(await tally(10)).toEqual({ far: 10 });
  });

  test.each([
    [{ a: hint(['east']), b: hint(['west']) }, ['a']],
    [{ a: hint(['east'], ['n2']), b: hint(['east'], ['n1']) }, ['b']],
    [{ a: hint(['east']), b: {} }, ['a', 'b']],
    [{ a: hint(['north']), b: hint(['west']) }, ['a', 'b']],
    [{ a: { ...hint(['east']), ready: false }, b: { ...hint(['west']), ready: false } }, ['a', 'b']],
  ])('topology hints count as in kube-proxy: %#', async (pods, expected) => {
    const { chosen } = await among(pods, { clients: { free: { topologyHints: false } } }, { caller });
    expect(await chosen()).toEqual(expected);
    expect(await chosen({}, 'free')).toEqual(['a', 'b']);
  });

  test("a Service's session affinity keeps this process on one pod until that leaves", async () => {
    const { api, add, tally, traffic } = await balanceInCluster();
    api.addService('shop', { spec: { sessionAffinity: 'ClientIP' } });
    const handles = (await startPods('a', 'b', 'c')).map((pod) => add(pod));
    const first = Object.keys(await tally(30));
    expect(first).toHaveLength(1);
    handles.find(({ podName }) => podName === first[0])!.remove();
    await eventually(() => expect(traffic()).toHaveLength(2));
    expect(Object.values(await tally(30))).toEqual([30]);
  });
});

describe('metadata', () => {
  const pods = { a: { metadata: { track: 'stable', hint: 'blue' } }, b: {}, c: { metadata: { track: 'canary' } } };
  const metadata = { track: 'canary' };

  test('a canary gets the calls that ask for it and its share, and no others', async () => {
    const clients = { split: { routes: [{ metadata, percent: 10 }] } };
    const routes = [{ metadata, header: 'X-Canary', value: 'yes' }];
    const { chosen, counts, list } = await among(pods, { routes, clients });
    expect(await chosen({ headers: { 'x-canary': 'yes' } })).toEqual(['c']);
    expect(await chosen({ headers: { 'x-canary': 'no' } })).toEqual(['a', 'b']);
    expect(Math.abs((await counts(5000, {}, 'split')).c! - 500)).toBeLessThan(120);
    list({ a: pods.a });
    expect(await chosen({ headers: { 'x-canary': 'yes' } })).toEqual(['a']);
  });

  test('a GET that a canary declines goes to the others', async () => {
    const discovery = { metadata: { addPodLabels: true } };
    const { add, tally } = await balanceInCluster({ routes: [{ metadata, percent: 100 }] }, discovery);
    const canary = await startPod('canary', status(503));
    add(canary, { labels: metadata });
    add(await startPod('stable'));
    expect(await tally(3)).toEqual({ stable: 3 });
    expect(canary.requests).toHaveLength(3);
  });

  test("Spring's hints narrow the choice when any pod matches", async () => {
    const { chosen } = await among(pods, { hint: { blue: 'blue' } });
    expect(await chosen({ headers: { 'X-SC-LB-Hint': 'blue' } })).toEqual(['a']);
    expect(await chosen({ headers: { 'X-SC-LB-Hint': 'green' } })).toEqual(['a', 'b', 'c']);
    expect(await chosen({}, 'blue')).toEqual(['a']);
  });

  test('required metadata is strict', async () => {
    const { chosen, list } = await among(pods, { metadata });
    expect(await chosen()).toEqual(['c']);
    list({ a: pods.a });
    await expect(chosen()).rejects.toMatchObject({ code: 'NO_INSTANCES', reason: 'filtered-out' });
  });
});

describe('settings', () => {
  const pods = { a: { metadata: { track: 'a' } }, b: { metadata: { track: 'b' } } };
  const yaml = (track: string) => `spring.cloud.loadbalancer.clients.shop.metadata.track: ${track}`;

  test('reload live, for every name of a service and no other', async () => {
    const { app, folder, chosen } = await among(pods, {}, {}, { files: { 'application.yaml': yaml('a') } });
    expect(await chosen()).toEqual(['a']);
    writeFileSync(join(folder, 'application.yaml'), yaml('b'));
    await app.get(Environment).refresh();
    expect([await chosen(), await chosen({}, 'shop.prod'), await chosen({}, 'other')]).toEqual([
      ['b'],
      ['b'],
      ['a', 'b'],
    ]);
  });

  test('come from variables, which cannot spell a dash', async () => {
    const env = { NEST_CLOUD_LOADBALANCER_CLIENTS_MYSHOP_STRATEGY: 'round-robin' };
    const { counts } = await among(pods, { strategy: (candidates) => candidates[0] }, {}, { env });
    expect(await counts(10, {}, 'my-shop')).toEqual({ a: 5, b: 5 });
  });

  test.each([
    [{ strategy: 'fastest' }, 'round-robin'],
    [{ clients: { shop: { timeouts: { connect: 'soon' } } } }, 'connect'],
    [{ routes: [{ metadata: { a: 'b' } }] }, 'a header or a percent'],
    [{ tls: { cert: 'x', key: 'y' } }, 'PEM'],
  ])('stop the boot when bad: %j', async (options, hint) => {
    await expect(among(pods, options as any)).rejects.toThrow(hint);
  });

  test('without discovery the boot stops, and says what to import', async () => {
    await expect(boot({ imports: [LoadBalancerModule.forRoot()] })).rejects.toThrow('DiscoveryModule.forRoot()');
  });
});
