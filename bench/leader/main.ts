import { setTimeout as delay } from 'node:timers/promises';
import type { INestApplicationContext } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { KubernetesModule } from 'nest-cloud-kubernetes/kubernetes';
import { Cluster, LEASES } from 'nest-cloud-kubernetes/kubernetes/internal';
import { LeaderModule } from 'nest-cloud-kubernetes/leader';
import { enterLab } from '../../test/cluster/support/lab.js';
import { TestNamespace } from '../../test/cluster/support/namespace.js';
import { startScheduler } from '../../test/cluster/support/scheduler.js';
import { eventually } from '../../test/support/eventually.js';
import { median, progress, report } from '../report.js';

// From a leader's `app.close()` until a watch sees the successor in the Lease. Everyone has the default timing.
await enterLab();
const ROUNDS = process.env.BENCH_SMOKE ? 1 : 9;
// Time for a successor to start, and then a random part of client-go's longest poll.
const settle = (): Promise<void> => delay(4000 + Math.random() * 4400);

class BenchModule {}
const namespace = await new TestNamespace().create();
const { options } = await namespace.admin();

function boot(lease?: string): Promise<INestApplicationContext> {
  const imports = [KubernetesModule.forRoot(options), ...(lease ? [LeaderModule.forRoot({ lease })] : [])];
  return NestFactory.createApplicationContext({ module: BenchModule, imports }, { logger: false });
}

/** When each Lease was first seen with each count of transitions. */
const seenAt = new Map<string, number>();
const observer = await boot();
observer.get(Cluster).mirror({
  resource: LEASES,
  namespace: namespace.name,
  patienceMs: 10_000,
  project: ({
    metadata,
    spec,
  }: {
    metadata: { name: string; resourceVersion: string };
    spec: { leaseTransitions: number };
  }) => ({
    resourceVersion: metadata.resourceVersion,
    term: `${metadata.name} ${spec.leaseTransitions}`,
  }),
  onChange: (updates) => {
    for (const { after } of updates) if (after && !seenAt.has(after.term)) seenAt.set(after.term, performance.now());
  },
});

function seen(term: string): Promise<number> {
  return eventually(() => seenAt.get(term) ?? Promise.reject(new Error(`The term "${term}" did not begin`)), 60_000);
}

async function handovers(
  name: string,
  startSuccessor: (lease: string) => Promise<() => Promise<void>>,
): Promise<number[]> {
  const times: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    progress(`${name}, round ${round + 1} of ${ROUNDS}`);
    const lease = `${name}-${round}`;
    const leader = await boot(lease);
    await seen(`${lease} 0`);
    const stopSuccessor = await startSuccessor(lease);
    await settle();
    const closedAt = performance.now();
    await leader.close();
    times.push((await seen(`${lease} 1`).finally(stopSuccessor)) - closedAt);
  }
  return times;
}

const ours = await handovers('watching', async (lease) => {
  const app = await boot(lease);
  return () => app.close();
});
const theirs = await handovers('polling', async (lease) => {
  const scheduler = startScheduler(namespace.name, lease);
  return () => scheduler.stop('SIGKILL');
});
await observer.close();
await namespace.remove();

const peer = "client-go's polling, in kube-scheduler";
report({ name: 'median handover', unit: 'ms', ours: median(ours), peer, theirs: median(theirs) });
report({ name: 'slowest handover', unit: 'ms', ours: Math.max(...ours), peer: 'the limit', theirs: 1000, atMost: 1 });
