import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { afterTest } from '../../support/app.js';
import type { Report } from '../fixtures/testimony.js';
import { NODE_IP } from './lab.js';

/** Collects what pods say they do, and outlives them. They run on this machine, so all times are from one clock. */
export async function startWitness() {
  const reports: Report[] = [];
  const socket = createSocket({ type: 'udp4', recvBufferSize: 4 * 1024 * 1024 }, (message) =>
    reports.push(JSON.parse(String(message))),
  ).bind(0, NODE_IP);
  afterTest(() => socket.close());
  await once(socket, 'listening');
  const all = (event: string) => reports.filter((report) => report.event === event).sort((a, b) => a.at - b.at);
  return { url: `udp://${NODE_IP}:${socket.address().port}`, all };
}

/** Whether each term had one pod, and no work of a term came after that of a later one. */
export function hadOneLeaderAtATime(work: readonly Report[]) {
  return work.every(
    ({ fence, pod }, i) =>
      i === 0 || fence > work[i - 1].fence || (fence === work[i - 1].fence && pod === work[i - 1].pod),
  );
}
