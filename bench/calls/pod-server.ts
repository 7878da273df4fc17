import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { gzipSync } from 'node:zlib';
import type { PodSpec } from './pods.js';

// A process of its own, so that serving is not counted as the callers' CPU.

function listenerFor({ items = 1, gzip = false, delayMs = 0, status = 200 }: PodSpec, pod: number): RequestListener {
  const item = (id: number): object => ({ id, name: 'A green teapot', price: 12.5, tags: ['kitchen', 'gift'] });
  const json = Buffer.from(JSON.stringify({ pod, items: Array.from({ length: items }, (_, id) => item(id)) }));
  const body = gzip ? gzipSync(json) : json;
  const headers = {
    'content-type': 'application/json',
    'content-length': body.length,
    ...(gzip && { 'content-encoding': 'gzip' }),
  };
  return (request, response) => {
    const answer = (): void => void response.writeHead(status, headers).end(body);
    request.resume().on('end', delayMs > 0 ? () => setTimeout(answer, delayMs) : answer);
  };
}

async function serve(spec: PodSpec, pod: number): Promise<number> {
  const listener = listenerFor(spec, pod);
  const server = spec.tls ? createTlsServer(spec.tls, listener) : createServer(listener);
  server.keepAliveTimeout = 120_000;
  await once(server.listen({ host: '127.0.0.1', port: 0, backlog: 4096 }), 'listening');
  return (server.address() as AddressInfo).port;
}

const [specs] = (await once(process, 'message')) as [PodSpec[]];
process.on('disconnect', () => process.exit());
process.send?.(await Promise.all(specs.map(serve)));
