import { measureBoot } from './boot.js';
import { measureDrain } from './drain.js';
import { measureMetrics } from './metrics.js';
import { measureProbes } from './probes.js';

const isSmoke = process.env.BENCH_SMOKE === '1';

await measureProbes(isSmoke ? 1 : 5, isSmoke ? 40 : 6000);
await measureDrain(isSmoke ? 1 : 9, isSmoke ? 40 : 15_000);
await measureBoot(isSmoke ? 1 : 11);
await measureMetrics(isSmoke ? 1 : 7, isSmoke ? 40 : 50_000);
