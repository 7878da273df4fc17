import { drive } from '../drive.js';
import { median, progress, report } from '../report.js';
import { member, register, renew } from './fleet.js';
import { type ServerProcess, startRegistry, startServer } from './server-process.js';

const CALLERS = 32;

/** The CPU of a heartbeat, beside that of the same request to a node:http server that does nothing. */
export async function heartbeatCost(size: number, rounds: number): Promise<void> {
  progress('the cost of a heartbeat');
  const fleet = Array.from({ length: size }, (_, serial) => member(serial));
  const [registry, empty] = [await startRegistry(), await startServer('empty-server.js')];
  const forEach = async (server: ServerProcess, call: typeof renew): Promise<number> => {
    const before = await server.usage();
    await drive(size, CALLERS, (nth) => call(server, fleet[nth]!));
    return ((await server.usage()).cpuUs - before.cpuUs) / size;
  };
  await forEach(registry, register);
  const [ours, theirs]: [number[], number[]] = [[], []];
  for (let round = 0; round < rounds; round++) {
    ours.push(await forEach(registry, renew));
    theirs.push(await forEach(empty, renew));
  }
  const peer = 'an empty node:http reply';
  report({ name: 'CPU for a heartbeat', unit: 'us', ours: median(ours), peer, theirs: median(theirs), atMost: 2 });
  await Promise.all([registry.stop(), empty.stop()]);
}
