import 'reflect-metadata';
import { selfSignedCertificate } from 'nest-cloud-kubernetes/testing';
import { progress, report } from '../report.js';
import type { Contender } from './contenders.js';
import { measure, type Scenario } from './measure.js';

// The caller's CPU for one JSON call, through each way in, beside what users would call without the balancer.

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

for (const scenario of SCENARIOS) {
  progress(scenario.name);
  const cpuUs = await measure(scenario);
  for (const [ours, peer, atMost] of PAIRS) {
    report({
      name: `${scenario.name}, ${ours}`,
      unit: 'us of CPU',
      ours: cpuUs(ours),
      peer,
      theirs: cpuUs(peer),
      atMost: scenario === GOAL ? atMost : undefined,
    });
  }
}
