import { beforeEach, describe, expect, jest, test } from '@jest/globals';
import fc from 'fast-check';
import { readInstance } from 'nest-cloud-kubernetes/eureka/internal';
import { standStill, useFakeClock } from '../../../../test/support/clock.js';
import type { ServerSettings } from '../settings.js';
import { Catalog } from './catalog.js';
import { Delta } from './delta.js';
import { Evictor } from './evictor.js';
import { Registry } from './registry.js';

const LIMIT_S = 15 * 60;
const SETTINGS = {
  enableSelfPreservation: true,
  renewalPercentThreshold: 0.85,
  renewalThresholdUpdateIntervalMs: LIMIT_S * 1000,
  evictionIntervalTimerInMs: 1000,
  limits: { instances: 1000, metadata: 1000 },
} as ServerSettings;

beforeEach(useFakeClock);

/** Instances whose heartbeats are spread evenly over the interval, and have all been heard once. */
async function fleet({ size = 100, interval = 30, duration = 90 } = {}) {
  const registry = new Registry(new Catalog(new Delta(1000, 1000)), SETTINGS.limits);
  const evictor = new Evictor(registry, SETTINGS, { log() {}, warn() {}, error() {} });
  const leaseInfo = { renewalIntervalInSecs: interval, durationInSecs: duration };
  for (let id = 0; id < size; id++) {
    const host = { hostName: 'host', ipAddr: '127.0.0.1', dataCenterInfo: { name: 'MyOwn' } };
    registry.register(readInstance({ instanceId: `${id}`, app: 'A', leaseInfo, ...host }));
  }
  let second = 0;
  /** Lets time pass, in which only the heartbeats of `isHeard` arrive. */
  async function run(seconds: number, isHeard: (id: number) => boolean = () => true) {
    for (const end = second + seconds; second < end; second++) {
      jest.advanceTimersByTime(1000);
      for (const lease of registry.leases.values()) {
        const id = Number(lease.info.id);
        if (Math.floor((id * interval) / size) === second % interval && isHeard(id))
          lease.renewedAt = performance.now();
      }
      await evictor.sweep();
    }
  }
  await run(interval);
  return { registry, evictor, run };
}

const nobody = () => false;

describe('after a partition that outlasts the leases', () => {
  test('no instance is evicted while the heartbeats come back over one interval', async () => {
    const { evictor, run } = await fleet();
    await run(200, nobody);
    expect(evictor.isPreserving).toBe(true);
    await run(200);
    expect([evictor.isPreserving, evictor.evictions]).toEqual([false, 0]);
  });

  test('one that died in it goes one lease after self-preservation ends', async () => {
    const { registry, evictor, run } = await fleet();
    const survivors = (id: number) => id !== 7;
    await run(200, nobody);
    while (evictor.isPreserving) await run(1, survivors);
    await run(88, survivors);
    expect(evictor.evictions).toBe(0);
    await run(1, survivors);
    expect([evictor.evictions, registry.leaseOf('A', '7')]).toEqual([1, undefined]);
  });

  test('a standstill of the registry does not use up that lease', async () => {
    const { evictor, run } = await fleet();
    await run(200, nobody);
    while (evictor.isPreserving) await run(1);
    standStill(120_000);
    await run(200);
    expect(evictor.evictions).toBe(0);
  });
});

test('a partition is noticed before the first lease of one and a half intervals ends', async () => {
  const { evictor, run } = await fleet({ interval: 10, duration: 15 });
  await run(60, nobody);
  expect([evictor.isPreserving, evictor.evictions]).toEqual([true, 0]);
});

test('partitions that keep coming back do not keep a dead instance past the limit', async () => {
  const { registry, evictor, run } = await fleet();
  for (let elapsed = 0; elapsed < 90 + LIMIT_S; elapsed += 90) {
    await run(60, nobody);
    await run(30, (id) => id !== 7);
  }
  expect([evictor.evictions, registry.leaseOf('A', '7')]).toEqual([1, undefined]);
});

test('a standstill in the middle of a sweep counts against no lease', async () => {
  const { registry, run } = await fleet({ size: 2 });
  const remove = registry.remove.bind(registry);
  jest.spyOn(registry, 'remove').mockImplementationOnce((...args) => (remove(...args), standStill(120_000)));
  await run(200, (id) => id === 1);
  expect([...registry.leases.values()].map(({ info }) => info.id)).toEqual(['1']);
});

test('whatever the partitions, exactly the dead instances are evicted', async () => {
  const scenario = fc.record({
    size: fc.integer({ min: 30, max: 100 }),
    lease: fc.constantFrom(
      { interval: 30, duration: 90 },
      { interval: 10, duration: 30 },
      { interval: 10, duration: 20 },
    ),
    dead: fc.nat(2),
    partitions: fc.array(fc.record({ lasts: fc.nat(150), heals: fc.nat(40) }), { minLength: 1, maxLength: 3 }),
  });
  const holds = fc.asyncProperty(scenario, async ({ size, lease, dead, partitions }) => {
    const { registry, run } = await fleet({ size, ...lease });
    const living = (id: number) => id >= dead;
    for (const { lasts, heals } of partitions) {
      await run(lasts, nobody);
      await run(lease.interval + heals, living);
    }
    await run(2 * lease.duration, living);
    const ids = Array.from({ length: size }, (_, id) => id);
    expect([...registry.leases.values()].map(({ info }) => Number(info.id))).toEqual(ids.filter(living));
  });
  await fc.assert(holds, { seed: 3, numRuns: 40 });
});
