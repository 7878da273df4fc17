import { once } from 'node:events';
import { createServer, get } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, test } from '@jest/globals';
import type { Live } from 'nest-cloud-kubernetes/core';
import type { LoadBalancerSettings } from '../settings.js';
import { IncomingHeaders } from './incoming-headers.js';

test('the headers of a caller that hung up last until the handler answers, and no longer', async () => {
  const settings = { value: { propagateHeaders: ['authorization'] } } as unknown as Live<LoadBalancerSettings>;
  const incoming = new IncomingHeaders(settings);
  const server = createServer();
  const seen = new Promise((resolve) => {
    server.on('request', (request, response) => {
      request.socket.destroy();
      void once(response, 'close').then(() => {
        const before = incoming.current?.authorization;
        response.end('late');
        setImmediate(() => resolve([before, incoming.current?.authorization]));
      });
    });
  });
  incoming.follow(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  get({ host: '127.0.0.1', port, headers: { authorization: 'secret' } }).on('error', () => {});
  const result = await seen;
  server.close();
  incoming.close();
  expect(result).toEqual(['secret', undefined]);
});
