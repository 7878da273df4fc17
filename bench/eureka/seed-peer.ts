import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import type { Member } from './fleet.js';

/**
 * A peer that has held the fleet for long. A registry that copies it at boot starts in the steady state, where
 * registering everyone would fill its delta for three minutes. It then takes that registry's replication.
 */
export async function startSeedPeer(fleet: readonly Member[]): Promise<{ url: string; close(): void }> {
  const registry = JSON.stringify({ applications: { application: [{ instance: fleet.map(({ record }) => record) }] } });
  const server = createServer((request, response) => {
    if (request.method === 'GET') return void response.end(registry);
    json(request).then(
      (batch) => {
        const { replicationList } = batch as { replicationList: unknown[] };
        response.end(JSON.stringify({ responseList: replicationList.map(() => ({ statusCode: 200 })) }));
      },
      () => response.destroy(),
    );
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/eureka/`,
    close: () => server.close().closeAllConnections(),
  };
}
