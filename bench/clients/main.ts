import 'reflect-metadata';
import { measure } from '../calls/measure.js';
import { progress, report } from '../report.js';
import { generation } from './generation.js';
import { propagation } from './propagation.js';
import { tracing } from './tracing.js';

// What a service client's optional work costs. A plain call is in `calls`.

async function compression(): Promise<void> {
  const name = 'compressed 1 MB answer';
  const peers = ['plain fetch', 'plain @nestjs/axios'] as const;
  const cpuUs = await measure({
    name,
    concurrency: 4,
    calls: 60,
    pod: { items: 14_000, gzip: true },
    only: ['declarative', ...peers],
  });
  for (const peer of peers) report({ name, unit: 'us of CPU', ours: cpuUs('declarative'), peer, theirs: cpuUs(peer) });
}

// Tracing is last, since its patches and async hooks stay in the process.
for (const step of [compression, generation, propagation, tracing]) {
  progress(step.name);
  await step();
}
