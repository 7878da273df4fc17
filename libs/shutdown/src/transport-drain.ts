import type { Server as NetServer } from 'node:net';
import { extendsClassNamed, type ShutdownHandle } from 'nest-cloud-kubernetes/runtime/internal';
import type { Drain } from './drain.js';
import { brokerDrain } from './pulled/brokers.js';
import { CustomTransportDrain } from './pulled/custom-transport.js';
import { GrpcDrain } from './pushed/grpc-drain.js';
import { TcpDrain } from './pushed/tcp-drain.js';
import type { Handler, NestTransport, TransportKind } from './transport.js';

/** Drains a microservice transport. Nest's own `close` drops the work in hand, and in a hybrid app comes too late. */
export class TransportDrain implements Drain {
  readonly name: string;
  readonly patient: boolean;
  /** Whether it has been told to listen. */
  started = false;
  readonly #kind: TransportKind;
  readonly #wrapped = new WeakSet<Handler>();
  #isConnecting = false;

  constructor(
    private readonly transport: NestTransport,
    private readonly shutdown: ShutdownHandle,
  ) {
    this.#kind = kindOf(transport, shutdown);
    this.name = this.#kind.name;
    this.patient = this.#kind.patient ?? false;
    this.#observeMessages();
    this.#wrapHandlers();
    this.#observeListen();
  }

  get listening(): boolean {
    return this.#kind.listening ?? false;
  }

  begin(): unknown {
    return this.#isConnecting ? undefined : this.#kind.begin?.();
  }

  finish(): unknown {
    return this.#kind.finish?.();
  }

  flush(): unknown {
    return this.#isConnecting ? undefined : this.#kind.flush?.();
  }

  cutOff(): unknown {
    return this.#kind.cutOff?.();
  }

  #observeListen(): void {
    const listen = this.transport.listen.bind(this.transport);
    const { signal, work } = this.shutdown;
    this.transport.listen = (callback) => {
      // Its promise stays pending: the rest of `main.ts` must not run.
      if (signal.aborted) return undefined;
      this.started = this.#isConnecting = true;
      this.#wrapHandlers();
      return listen((error, ...rest) => {
        // RabbitMQ's transport calls back after each reconnection too.
        const wasConnecting = this.#isConnecting;
        this.#isConnecting = false;
        if (!signal.aborted) callback(error, ...rest);
        else if (wasConnecting && !error) work.watch(this.name, (async () => this.begin())());
      });
    };
  }

  /** Before a handler there may be an asynchronous deserializer, and after it there is a reply to publish. */
  #observeMessages(): void {
    const { transport, name } = this;
    const { work } = this.shutdown;
    const handleMessage = transport.handleMessage?.bind(transport);
    if (handleMessage) transport.handleMessage = (...args) => work.follow(`message of ${name}`, handleMessage(...args));
    const send = transport.send?.bind(transport);
    if (send)
      transport.send = (stream, respond) => send(stream, (reply) => work.follow(`reply of ${name}`, respond(reply)));
  }

  /** In the transport's own table, because Nest compares handlers by identity. A proxy, because it keeps facts on them. */
  #wrapHandlers(): void {
    const handlers = this.#kind.around && this.transport.getHandlers?.();
    handlers?.forEach((handler, pattern) => {
      if (this.#wrapped.has(handler)) return;
      const proxy = new Proxy(handler, { apply: (_, __, args: unknown[]) => this.#kind.around!(handler, args) });
      this.#wrapped.add(proxy);
      handlers.set(pattern, proxy);
    });
  }
}

function kindOf(transport: NestTransport, shutdown: ShutdownHandle): TransportKind {
  if (extendsClassNamed(transport, 'ServerGrpc')) return new GrpcDrain(transport);
  if (extendsClassNamed(transport, 'ServerTCP')) return new TcpDrain(transport.unwrap!() as NetServer);
  return brokerDrain(transport, shutdown.work) ?? new CustomTransportDrain(transport);
}
