import { progress, quantile, report } from '../report.js';
import { atRate } from './at-rate.js';
import { startFilledRegistry } from './filled-registry.js';
import { cancel, type Member, member, register, renew } from './fleet.js';
import type { ServerProcess } from './server-process.js';

const RHYTHM_S = 30;
const REPLACED_A_MINUTE = 0.01;
const DELTA_RETENTION_S = 180;
const MAX_P99_MS = 50;
const MAX_MB = 500;

/** One registry under a whole fleet's heartbeats, delta fetches and replacements. */
export async function largeFleet(size: number, seconds: number): Promise<void> {
  progress(`${size} instances: copying them from a peer`);
  const fleet = Array.from({ length: size }, (_, serial) => member(serial));
  const registry = await startFilledRegistry(fleet);
  await firstFullFetch(registry, fleet);
  await steadyState(registry, fleet, seconds);
  await unchangedFetches(registry);
  reportLimit('peak memory, with the boot', 'MB', (await registry.usage()).peakMb, MAX_MB);
  await registry.stop();
}

/** Nothing is encoded yet, so this is the longest work that a fetch can cause. */
async function firstFullFetch(registry: ServerProcess, fleet: readonly Member[]): Promise<void> {
  let isFetching = true;
  const fetched = registry.call('GET', '/eureka/apps').finally(() => (isFetching = false));
  const latencies: number[] = [];
  for (const next of fleet) {
    const start = performance.now();
    await renew(registry, next);
    latencies.push(performance.now() - start);
    if (!isFetching) break;
  }
  await fetched;
  reportLimit('slowest heartbeat during the first full fetch', 'ms', quantile(latencies, 1), MAX_P99_MS);
}

async function steadyState(registry: ServerProcess, fleet: Member[], seconds: number): Promise<void> {
  const replacementRate = (fleet.length * REPLACED_A_MINUTE) / 60;
  let serial = fleet.length;
  const replace = async (slot: number): Promise<void> => {
    const [leaving, joining] = [fleet[slot] as Member, member(serial++)];
    await register(registry, joining);
    fleet[slot] = joining;
    await cancel(registry, leaving);
  };
  // So that halfway through the run the delta is as large as it is in the long run.
  for (let i = 0; i < replacementRate * (DELTA_RETENTION_S - seconds / 2); i++) await replace((i * 31) % fleet.length);
  for (const path of ['/eureka/apps', '/eureka/apps/delta']) await registry.call('GET', path);

  progress(`${seconds} s at the ${RHYTHM_S} s rhythm`);
  const rate = fleet.length / RHYTHM_S;
  // Half a round away from the heartbeats, so that none is under way for the instance that leaves.
  const farSlot = (turn: number): number =>
    Math.floor((turn * rate) / replacementRate + fleet.length / 2) % fleet.length;
  const before = await registry.usage();
  const [heartbeats, deltas, joins] = await Promise.all([
    atRate(rate, seconds, (turn) => renew(registry, fleet[turn % fleet.length] as Member)),
    atRate(rate, seconds, () => registry.call('GET', '/eureka/apps/delta')),
    atRate(replacementRate, seconds, (turn) =>
      Promise.all([replace(farSlot(turn)), registry.call('GET', '/eureka/apps')]),
    ),
  ]);
  const cores = ((await registry.usage()).cpuUs - before.cpuUs) / 1e6 / seconds;
  reportLimit('p99 of heartbeats', 'ms', quantile(heartbeats, 0.99), MAX_P99_MS);
  reportLimit('p99 of delta fetches', 'ms', quantile(deltas, 0.99), MAX_P99_MS);
  reportLimit('p99 of a replacement with its full fetch', 'ms', quantile(joins, 0.99), MAX_P99_MS);
  reportLimit('CPU', 'cores', cores, 1);
}

/** Encoding again would cost as much as the first time, so the CPU of a repeated fetch shows whether it happens. */
async function unchangedFetches(registry: ServerProcess): Promise<void> {
  const cpuOfFetch = async (): Promise<number> => {
    const before = await registry.usage();
    await registry.call('GET', '/eureka/apps', undefined, 'application/xml');
    return ((await registry.usage()).cpuUs - before.cpuUs) / 1000;
  };
  const [first, again] = [await cpuOfFetch(), await cpuOfFetch()];
  report({
    name: 'CPU for an unchanged registry as XML',
    unit: 'ms',
    ours: again,
    peer: 'the first time',
    theirs: first,
    atMost: 0.05,
  });
}

function reportLimit(name: string, unit: string, ours: number, limit: number): void {
  report({ name, unit, ours, peer: 'the limit', theirs: limit, atMost: 1 });
}
