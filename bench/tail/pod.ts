import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

// One pod, as a process of its own so that it can be frozen. A path is the milliseconds of work that it asks for.

const [queues] = process.argv.slice(2);
const runs: Record<string, number> = {};
let freeAt = 0;

const server = createServer(({ url = '' }, response) => {
  runs[url] = (runs[url] ?? 0) + 1;
  const now = performance.now();
  // One worker, which does not notice that a caller has left.
  freeAt = (queues ? Math.max(freeAt, now) : now) + Number(url.slice(1));
  setTimeout(() => response.end('{}'), freeAt - now);
});
server.keepAliveTimeout = 120_000;
server.listen({ host: '127.0.0.1', port: 0, backlog: 4096 }, () =>
  process.send?.((server.address() as AddressInfo).port),
);
process.on('message', () => process.send?.(runs)).on('disconnect', () => process.exit());
