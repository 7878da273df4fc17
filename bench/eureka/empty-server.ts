import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

// The floor for a heartbeat.
const server = createServer((_request, response) => response.end()).listen(0, '127.0.0.1', () => {
  console.log(`Listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`);
});
