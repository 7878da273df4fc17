import { Server as NetServer } from 'node:net';
import { RunningWork } from 'nest-cloud-kubernetes/runtime/internal';
import { type Handler, type NestTransport, type TransportKind, unwrapped } from '../transport.js';

/**
 * A strategy of the user's, or of a library. Unless it has `stopConsuming`, only `close` stops it, which may also cut the
 * connection that acknowledges the messages in hand. So it is closed once they have ended, or sooner if another message
 * comes: holding that one back would lose it wherever a delivery counts as its acknowledgement.
 */
export class CustomTransportDrain implements TransportKind {
  readonly name: string;
  readonly #running = new RunningWork();
  #onMessage: (() => void) | undefined;

  constructor(private readonly transport: NestTransport) {
    this.name = transport.constructor.name;
  }

  /** One that stands on a server of its own is called, and serves through the delay. */
  get listening(): boolean {
    return this.#server?.listening ?? false;
  }

  around(handler: Handler, args: unknown[]): unknown {
    this.#onMessage?.();
    return this.#running.follow(this.name, handler(...args));
  }

  begin(): unknown {
    if (this.transport.stopConsuming) return this.transport.stopConsuming();
    return this.#server ? undefined : this.#close();
  }

  finish(): unknown {
    return this.#server && !this.transport.stopConsuming ? this.#close() : undefined;
  }

  get #server(): NetServer | undefined {
    const server = unwrapped(this.transport);
    return server instanceof NetServer ? server : undefined;
  }

  async #close(): Promise<void> {
    await Promise.race([this.#running.idle(), new Promise<void>((resolve) => (this.#onMessage = resolve))]);
    const close = this.transport.close.bind(this.transport);
    // `app.close()` will ask again, and not every broker's client can be closed twice.
    this.transport.close = () => undefined;
    await close();
  }
}
