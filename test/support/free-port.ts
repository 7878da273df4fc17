import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';

// Each worker has its own ports, all below those that the kernel gives for port 0 (from 32768 on Linux). Otherwise a
// test in another worker could be given the port in the second that a child process takes to bind it.
const PORTS_A_WORKER = 1000;
const FIRST_PORT = 12_000 + (Number(process.env.JEST_WORKER_ID ?? 0) % 16) * PORTS_A_WORKER;

// Two runs on one machine start at different places.
let offset = randomInt(PORTS_A_WORKER);

/** A loopback port that is free, for a server that cannot be given port 0. */
export async function freePort(): Promise<number> {
  for (let tries = 1; ; tries++) {
    const port = FIRST_PORT + (offset++ % PORTS_A_WORKER);
    const server = createServer().listen(port, '127.0.0.1');
    try {
      await once(server, 'listening');
    } catch (error) {
      if (tries === PORTS_A_WORKER) throw error;
      continue;
    }
    await once(server.close(), 'close');
    return port;
  }
}
