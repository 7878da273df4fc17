import { progress } from '../report.js';
import { firstLookUp } from './first-look-up.js';
import { heartbeatCost } from './heartbeat-cost.js';
import { largeFleet } from './large-fleet.js';
import { IS_PINNED } from './server-process.js';

const smoke = process.env.BENCH_SMOKE === '1';

if (!IS_PINNED) progress('there is no taskset, so the servers are not held to one core');
await heartbeatCost(smoke ? 100 : 20_000, smoke ? 1 : 7);
await largeFleet(smoke ? 300 : 50_000, smoke ? 1 : 60);
for (const size of smoke ? [100] : [100, 50_000]) await firstLookUp(size, smoke ? 1 : 5);
