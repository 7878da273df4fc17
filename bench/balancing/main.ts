import 'reflect-metadata';
import { setTimeout as delay } from 'node:timers/promises';
import type { LoadBalancerOptions } from 'nest-cloud-kubernetes/loadbalancer';
import { type PodSpec, withPods } from '../calls/pods.js';
import { drive } from '../drive.js';
import { median, progress, quantile, report } from '../report.js';
import { withShop } from './shop.js';

const SMOKE = Boolean(process.env.BENCH_SMOKE);
const sized = (calls: number): number => (SMOKE ? 100 : calls);
const HEALTHY: PodSpec = { delayMs: 10 };

interface Run {
  readonly p99: number;
  /** Each pod's percentage of the attempts. */
  readonly shares: number[];
}

function run(pods: PodSpec[], concurrency: number, options: LoadBalancerOptions = {}): Promise<Run> {
  return withPods(pods, (ports) =>
    withShop(ports, options, async ({ call, traffic }) => {
      const latencies: number[] = [];
      // Each caller's first call opens a connection to a cold server. With only 100 calls each, p99 would be those.
      await drive(sized(400 * concurrency), concurrency, async () => {
        const startedAt = performance.now();
        await call();
        latencies.push(performance.now() - startedAt);
      });
      const attempts = traffic().map((pod) => pod.attempts);
      const total = attempts.reduce((sum, count) => sum + count);
      return { p99: quantile(latencies, 0.99), shares: attempts.map((count) => (100 * count) / total) };
    }),
  );
}

async function unequalPods(concurrency: number): Promise<void> {
  const at = `${concurrency} at a time`;
  progress(`four pods, ${at}`);
  const oneSlow = [{ delayMs: 200 }, HEALTHY, HEALTHY, HEALTHY];
  const [ours, theirs] = [
    await run(oneSlow, concurrency),
    await run(oneSlow, concurrency, { strategy: 'round-robin' }),
  ];
  report({
    name: `p99 with one slow pod, ${at}`,
    unit: 'ms',
    ours: ours.p99,
    peer: 'round robin',
    theirs: theirs.p99,
    atMost: 0.2,
  });

  const equal = await run([HEALTHY, HEALTHY, HEALTHY, HEALTHY], concurrency);
  report({ name: `p99 with one slow pod, ${at}`, unit: 'ms', ours: ours.p99, peer: 'no slow pod', theirs: equal.p99 });
  report({
    name: `busiest of equal pods, ${at}`,
    unit: '%',
    ours: Math.max(...equal.shares),
    peer: 'its share',
    theirs: 25,
    atMost: 1.3,
  });

  const broken = await run([{ status: 503 }, HEALTHY, HEALTHY, HEALTHY], concurrency);
  report({
    name: `attempts at a pod that fails at once, ${at}`,
    unit: '%',
    ours: broken.shares[0]!,
    peer: 'the limit',
    theirs: 2,
    atMost: 1,
  });
}

/** Nanoseconds. Nothing is dialled. */
function costOfChoosing(pods: number, strategy: LoadBalancerOptions['strategy']): Promise<number> {
  const ports = Array.from({ length: pods }, (_, i) => 1 + i);
  const picks = sized(50_000);
  return withShop(ports, { strategy }, async ({ balancer }) => {
    const rounds: number[] = [];
    for (let round = 0; round < 7; round++) {
      const startedAt = performance.now();
      await drive(picks, 1, () => balancer.choose('shop', { key: 'a' }));
      rounds.push(((performance.now() - startedAt) * 1e6) / picks);
    }
    return median(rounds);
  });
}

async function choosing(): Promise<void> {
  progress('choosing');
  for (const strategy of ['latency', 'round-robin', 'weighted', 'least-in-flight', 'consistent-hash'] as const) {
    const [few, many] = [await costOfChoosing(3, strategy), await costOfChoosing(3000, strategy)];
    const atMost = strategy === 'latency' ? 1.25 : undefined;
    report({
      name: `choose among 3,000 pods, ${strategy}`,
      unit: 'ns',
      ours: many,
      peer: 'among 3',
      theirs: few,
      atMost,
    });
  }
}

async function heapMb(): Promise<number> {
  await delay(100);
  globalThis.gc?.();
  return process.memoryUsage().heapUsed / 2 ** 20;
}

function memory(): Promise<void> {
  progress('a million calls, with a pod replaced every 200');
  return withPods([{}, {}, {}, {}], (ports) =>
    withShop(ports, {}, async ({ call, relist }) => {
      let replaced = 0;
      const churning = (nth: number): Promise<unknown> => {
        if (nth % 200 === 0) relist(++replaced);
        return call();
      };
      await drive(sized(100_000), 32, churning);
      const before = await heapMb();
      await drive(sized(1_000_000), 32, churning);
      report({ name: 'heap after', unit: 'MB', ours: await heapMb(), peer: 'before', theirs: before, atMost: 1.1 });
    }),
  );
}

for (const concurrency of SMOKE ? [32] : [4, 32, 256]) await unequalPods(concurrency);
await choosing();
await memory();
