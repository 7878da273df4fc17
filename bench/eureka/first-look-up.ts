import { monitorEventLoopDelay } from 'node:perf_hooks';
import { DiscoveryClient } from 'nest-cloud-kubernetes/core';
import { EurekaModule } from 'nest-cloud-kubernetes/eureka';
import { applicationOf } from '../application.js';
import { median, progress, report } from '../report.js';
import { member } from './fleet.js';
import { startFilledRegistry } from './filled-registry.js';

interface Cost {
  readonly ms: number;
  readonly blockedMs: number;
}

/** From a client's boot to its first answer, beside fetching and parsing the same registry. */
export async function firstLookUp(size: number, rounds: number): Promise<void> {
  progress(`a client's first look-up among ${size} instances`);
  const registry = await startFilledRegistry(Array.from({ length: size }, (_, serial) => member(serial)));
  const defaultZone = `${registry.origin}/eureka/`;
  const client = async (): Promise<void> => {
    const app = await applicationOf(
      EurekaModule.forRoot({ client: { registerWithEureka: false, serviceUrl: { defaultZone } } }),
    );
    const instances = await app.get(DiscoveryClient).getInstances('service-7');
    await app.close();
    if (instances.length === 0) throw new Error('The client found no instance.');
  };
  const floor = async (): Promise<unknown> =>
    (await fetch(`${defaultZone}apps`, { headers: { accept: 'application/json' } })).json();

  const taken: Record<'ours' | 'theirs', Cost>[] = [];
  for (let round = 0; round <= rounds; round++) taken.push({ ours: await costOf(client), theirs: await costOf(floor) });
  const warm = taken.slice(1);
  for (const [measure, what] of [
    ['ms', 'a first look-up'],
    ['blockedMs', 'its longest block'],
  ] as const) {
    const of = (side: 'ours' | 'theirs'): number => median(warm.map((round) => round[side][measure]));
    report({
      name: `${what} among ${size}`,
      unit: 'ms',
      ours: of('ours'),
      peer: 'fetch and JSON.parse',
      theirs: of('theirs'),
    });
  }
  await registry.stop();
}

async function costOf(work: () => Promise<unknown>): Promise<Cost> {
  const delays = monitorEventLoopDelay({ resolution: 1 });
  delays.enable();
  const startedAt = performance.now();
  await work();
  const ms = performance.now() - startedAt;
  // The last block is only recorded by the monitor's next tick.
  await new Promise((resolve) => setTimeout(resolve, 5));
  delays.disable();
  return { ms, blockedMs: delays.max / 1e6 };
}
