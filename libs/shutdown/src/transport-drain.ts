import { Server as NetServer, type Socket } from 'node:net';
import type { Server as GrpcServer } from '@grpc/grpc-js';
import { grpcServerOf, type Transport } from 'nest-cloud-kubernetes/runtime/internal';
import { defer, finalize, isObservable } from 'rxjs';
import { type Drain, until } from './drain.js';
import { OpenSet } from './open-set.js';

type Handler = (...args: unknown[]) => unknown;

/** A microservice's `Server`. A custom strategy need have only `listen` and `close`. */
export interface DrainableTransport extends Transport {
  close(): unknown;
  getHandlerByPattern?(pattern: string): Handler | null;
  /** The TCP transport's listener. */
  readonly server?: unknown;
}

/** Drains a microservice transport. Nest's own `close` drops the calls in flight, and in a hybrid app comes too late. */
export class TransportDrain implements Drain {
  readonly #sockets = new OpenSet<Socket>();
  #running = 0;

  constructor(private readonly transport: DrainableTransport) {
    this.#countCalls();
    this.#listener?.on('connection', (socket) => this.#sockets.add(socket));
  }

  async finish(deadline: AbortSignal): Promise<boolean> {
    const grpc = grpcServerOf(this.transport);
    if (grpc) return finishGrpc(grpc, deadline);

    this.#listener?.close();
    await until(
      () => this.#running === 0 && [...this.#sockets].every((socket) => socket.writableLength === 0),
      deadline,
    );
    const isIdle = this.#running === 0;
    const closed = this.transport.close();
    // `app.close()` will ask again, and not every broker's client can be closed twice.
    this.transport.close = () => undefined;
    await closed;
    return isIdle;
  }

  get #listener(): NetServer | undefined {
    return this.transport.server instanceof NetServer ? this.transport.server : undefined;
  }

  #countCalls(): void {
    const find = this.transport.getHandlerByPattern?.bind(this.transport);
    if (!find) return;
    // A proxy, because Nest keeps facts about a handler on the function itself.
    const counting: ProxyHandler<Handler> = { apply: (handler, _, args: unknown[]) => this.#run(handler, args) };
    const proxies = new WeakMap<Handler, Handler>();
    this.transport.getHandlerByPattern = (pattern) => {
      const handler = find(pattern);
      if (!handler) return handler;
      if (!proxies.has(handler)) proxies.set(handler, new Proxy(handler, counting));
      return proxies.get(handler) ?? handler;
    };
  }

  async #run(handler: Handler, args: unknown[]): Promise<unknown> {
    this.#running++;
    try {
      const result = await handler(...args);
      if (!isObservable(result)) return result;
      return defer(() => {
        this.#running++;
        return result.pipe(finalize(() => this.#running--));
      });
    } finally {
      this.#running--;
    }
  }
}

async function finishGrpc(server: GrpcServer, deadline: AbortSignal): Promise<boolean> {
  let isClosed = false;
  server.tryShutdown(() => (isClosed = true));
  await until(() => isClosed, deadline);
  if (isClosed) return true;
  server.forceShutdown();
  return false;
}
