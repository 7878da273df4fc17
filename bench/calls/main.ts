import 'reflect-metadata';
import { selfSignedCertificate } from 'nest-cloud-kubernetes/testing';
import { median, progress, report } from '../report.js';
import { type Contender, type Contenders, contendersFor } from './contenders.js';
import { type Answer, type PodSpec, withPods } from './pods.js';
import { cpuUsPerCall, drive } from '../drive.js';

// The caller's CPU for one JSON call, through each way in, beside what users would call without the balancer.

interface Scenario {
  readonly name: string;
  readonly concurrency: number;
  /** In each round, for each contender. */
  readonly calls: number;
  readonly pod?: PodSpec;
  readonly body?: object;
  readonly services?: number;
}

const SMOKE = Boolean(process.env.BENCH_SMOKE);
const ROUNDS = SMOKE ? 1 : 5;
const PODS = 4;
const order = (lines: number): object => ({
  lines: Array.from({ length: lines }, (_, id) => ({ id, note: 'As a gift' })),
});

const GOAL: Scenario = { name: 'small GET', concurrency: 32, calls: 10_000 };
const SCENARIOS: Scenario[] = [
  GOAL,
  { name: 'small POST', concurrency: 32, calls: 4000, body: order(2) },
  { name: 'one at a time', concurrency: 1, calls: 2000 },
  { name: '512 at a time', concurrency: 512, calls: 4000 },
  { name: '200 services', concurrency: 32, calls: 4000, services: 200 },
  { name: 'TLS', concurrency: 32, calls: 4000, pod: { tls: selfSignedCertificate(['shop', '127.0.0.1']) } },
  { name: '1 MB answer', concurrency: 4, calls: 60, pod: { items: 14_000 } },
  { name: '1 MB request', concurrency: 4, calls: 60, body: order(34_000) },
];

const PAIRS: [ours: Contender, peer: Contender, atMost?: number][] = [
  ['declarative', 'BalancedPool.request', 1],
  ['declarative', 'plain @nestjs/axios', 0.1],
  ['request', 'BalancedPool.request', 1.25],
  ['dispatcher', 'request on an Agent'],
  ['fetch', 'plain fetch', 1.1],
  ['axios', 'plain @nestjs/axios', 1.1],
];

/** Microseconds for each call, in each round. The contenders take turns, and the first round only warms up. */
async function measure(contenders: Contenders, scenario: Scenario): Promise<Map<string, number[]>> {
  const calls = SMOKE ? 8 : scenario.calls;
  const rounds = new Map(Object.keys(contenders.calls).map((name) => [name, [] as number[]]));
  for (let round = 0; round <= ROUNDS; round++) {
    for (const [name, call] of Object.entries(contenders.calls)) {
      const { items } = (await call(0)) as Answer;
      if (items.length !== (scenario.pod?.items ?? 1)) throw new Error(`${name} gave a wrong answer.`);
      // Connections may have closed while the others had their turns.
      await drive(Math.ceil(calls / 4), scenario.concurrency, call);
      const cpuUs = await cpuUsPerCall(calls, scenario.concurrency, call);
      if (round > 0) rounds.get(name)?.push(cpuUs);
    }
  }
  return rounds;
}

for (const scenario of SCENARIOS) {
  progress(scenario.name);
  const { pod = {}, services = 1, body } = scenario;
  const rounds = await withPods(
    Array.from({ length: PODS }, () => pod),
    async (ports) => {
      const urls = ports.map((port) => `${pod.tls ? 'https' : 'http'}://127.0.0.1:${port}`);
      const contenders = await contendersFor({ urls, services, body, ca: pod.tls?.cert });
      return measure(contenders, scenario).finally(() => contenders.close());
    },
  );
  for (const [ours, peer, atMost] of PAIRS) {
    report({
      name: `${scenario.name}, ${ours}`,
      unit: 'us of CPU',
      ours: median(rounds.get(ours) ?? []),
      peer,
      theirs: median(rounds.get(peer) ?? []),
      atMost: scenario === GOAL ? atMost : undefined,
    });
  }
}
