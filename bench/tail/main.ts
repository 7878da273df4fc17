import 'reflect-metadata';
import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { progress, quantile, report } from '../report.js';
import { type Caller, type Contender, CONTENDERS } from './contenders.js';
import { onStage, openLoop, type Sample } from './open-loop.js';

// Stalls, slow routes and overloads under an open loop, with default settings. The loads are light, so the contenders
// run at the same time, each with pods of its own.

const seconds = (full: number): number => (process.env.BENCH_SMOKE ? 1 : full);
const LIMIT_MS = 12_000;
const timesOf = (samples: Sample[]): number[] => samples.map(({ ms }) => ms);
const successesOf = (samples: Sample[]): number => samples.filter(({ succeeded }) => succeeded).length;

interface Row<T> {
  readonly name: string;
  readonly unit: string;
  readonly read: (outcome: T) => number;
  /** As a ratio to each peer. */
  readonly atMost?: number;
  readonly limit?: number;
}

async function compare<T>(title: string, run: (contender: Contender) => Promise<T>, rows: Row<T>[]): Promise<void> {
  progress(title);
  const [first, ...others] = await Promise.all(Object.values(CONTENDERS).map(run));
  for (const { name, unit, read, atMost, limit } of rows) {
    const ours = read(first!);
    if (limit !== undefined) report({ name, unit, ours, peer: 'the limit', theirs: limit, atMost: 1 });
    others.forEach((outcome, index) =>
      report({ name, unit, ours, peer: Object.keys(CONTENDERS)[index + 1]!, theirs: read(outcome), atMost }),
    );
  }
}

await compare(
  'four pods of 10 ms, each stopping for 500 ms in every 5 s; 200 calls a second',
  (contender) =>
    onStage(contender, 4, [], async ({ caller, pods, runs }) => {
      let turn = 0;
      const stalls = setInterval(() => {
        const pod = pods[turn++ % pods.length]!;
        pod.kill('SIGSTOP');
        setTimeout(() => pod.kill('SIGCONT'), 500);
      }, 1250);
      const samples = await openLoop(200, seconds(40), () => caller.get('/10', LIMIT_MS));
      clearInterval(stalls);
      await delay(1000);
      return { samples, runs: await runs('/10') };
    }),
  [
    { name: 'p99.9', unit: 'ms', read: ({ samples }) => quantile(timesOf(samples), 0.999), atMost: 0.25 },
    { name: 'requests a call', unit: '', read: ({ samples, runs }) => runs / samples.length, limit: 1.05 },
  ],
);

await compare(
  'one of four pods freezes; 100 calls a second',
  (contender) =>
    onStage(contender, 4, [], ({ caller, pods }) => {
      setTimeout(() => pods[0]!.kill('SIGSTOP'), 500);
      return openLoop(100, seconds(5), () => caller.get('/10', LIMIT_MS));
    }),
  [
    { name: 'the slowest call', unit: 'ms', read: (samples) => Math.max(...timesOf(samples)), limit: 500 },
    { name: 'calls that fail', unit: 'of 500', read: (samples) => samples.length - successesOf(samples) },
  ],
);

await compare(
  'one call in fifty takes 2 s on healthy pods; 200 calls a second',
  (contender) =>
    onStage(contender, 4, [], async ({ caller, runs }) => {
      const samples = await openLoop(200, seconds(20), (nth) => caller.get(nth % 50 ? '/10' : '/2000', LIMIT_MS));
      return (await runs('/2000')) / (samples.length / 50);
    }),
  [{ name: 'runs of a slow call', unit: '', read: (runs) => runs, limit: 1.1 }],
);

await compare(
  'three pods that serve 50 a second, at three times that for 20 s, with a limit of 1 s',
  (contender) =>
    onStage(contender, 3, ['queues'], async ({ caller }) => {
      const call = (): Promise<number> => caller.get('/20', 1000);
      await openLoop(75, seconds(3), call);
      const [during, after] = await Promise.all([
        openLoop(450, seconds(20), call),
        delay(seconds(20) * 1000).then(() => openLoop(75, 3 + seconds(5), call)),
      ]);
      const later = after.filter(({ at }) => at >= 3000);
      return { goodput: successesOf(during) / (150 * seconds(20)), recovered: successesOf(later) / later.length };
    }),
  [
    { name: 'capacity that is wasted', unit: '%', read: ({ goodput }) => 100 - 100 * goodput, limit: 20 },
    { name: 'calls that fail from 3 s after', unit: '%', read: ({ recovered }) => 100 - 100 * recovered, limit: 1 },
  ],
);

/** Three tiers of three pods, each of which passes the status of the next one on. */
async function throughTiers(contender: Contender, perSecond: number): Promise<number> {
  let requests = 0;
  const servers: Server[] = [];
  const callers: Caller[] = [];
  let listener: RequestListener = (_, response) => (requests++, response.writeHead(503).end());
  while (callers.length < 3) {
    const tier = [0, 1, 2].map(() => createServer(listener).listen(0, '127.0.0.1'));
    await Promise.all(tier.map((server) => once(server, 'listening')));
    const caller = await contender(tier.map((server) => (server.address() as AddressInfo).port));
    listener = (_, response) =>
      void caller.get('/', LIMIT_MS).then((status) => response.writeHead(status || 502).end());
    servers.push(...tier);
    callers.push(caller);
  }
  const calls = await openLoop(perSecond, seconds(perSecond > 1 ? 15 : 60), () => callers[2]!.get('/', LIMIT_MS));
  await Promise.all(callers.map((caller) => caller.close()));
  for (const server of servers) server.close().closeAllConnections();
  return requests / calls.length;
}

await compare(
  'three tiers, of which the last says 503',
  (contender) => Promise.all([throughTiers(contender, 1), throughTiers(contender, 10)]),
  [
    { name: 'requests at the bottom, at 1 call a second', unit: 'a call', read: ([slow]) => slow, limit: 1.5 },
    { name: 'requests at the bottom, at 10 calls a second', unit: 'a call', read: ([, quick]) => quick, limit: 1.5 },
  ],
);
