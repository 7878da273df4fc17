import { Agent, type ClientRequestArgs, request as httpRequest } from 'node:http';
import { request as httpsRequest } from 'node:https';
import type { Socket } from 'node:net';
import type { Credentials } from '../connection/connection.js';
import type { Dialer } from './dialer.js';
import { type Request, type Response, TurnedAway } from './exchange.js';

/** For plain http, proxies, and servers without HTTP/2. Each watch takes a socket of its own. */
export class Http1Pool {
  readonly #agent = new Agent({ keepAlive: true, maxFreeSockets: 4 });

  constructor(
    private readonly url: URL,
    dialer: Dialer,
  ) {
    const createConnection = (
      options: ClientRequestArgs & { tls: Credentials['tls'] },
      done: (error: unknown, socket?: Socket) => void,
    ): void => void dialer.dial(options.tls, ['http/1.1']).then((socket) => done(null, socket), done);
    Object.assign(this.#agent, {
      createConnection,
      protocol: url.protocol,
      defaultPort: url.protocol === 'https:' ? 443 : 80,
    });
  }

  send({ method, path, headers, body, credentials: { tls, proxy }, signal }: Request): Promise<Response> {
    return new Promise((resolve, reject) => {
      const options = { method, path, headers, signal, tls, agent: proxy?.agent ?? this.#agent };
      const request = (this.url.protocol === 'https:' ? httpsRequest : httpRequest)(this.url.origin, options);
      request
        .on('socket', (socket) => socket.unref())
        .on('response', (message) =>
          resolve({ status: message.statusCode ?? 0, headers: message.headers, body: message }),
        )
        .on('error', (error: NodeJS.ErrnoException) => {
          // The server closed the idle socket as we wrote to it. A write may have been applied all the same.
          const crossed = method === 'GET' && request.reusedSocket && error.code === 'ECONNRESET';
          reject(crossed ? new TurnedAway(error) : error);
        })
        .end(body);
    });
  }

  /** When one socket has gone silent, the idle ones beside it have most likely too. */
  dropIdleSockets(): void {
    for (const socket of Object.values(this.#agent.freeSockets).flat()) socket?.destroy();
  }
}
