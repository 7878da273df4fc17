import type { Transport } from 'nest-cloud-kubernetes/runtime/internal';
import type { Observable } from 'rxjs';
import type { Drain } from './drain.js';

export type Handler = ((...args: unknown[]) => unknown) & { readonly isEventHandler?: boolean };

/** The public members of a microservice's `Server` that a drain uses. A custom strategy may lack the optional ones. */
export interface NestTransport extends Transport {
  readonly status?: Observable<string>;
  close(): unknown;
  unwrap?(): unknown;
  getHandlers?(): Map<unknown, Handler>;
  handleMessage?(...args: unknown[]): unknown;
  send?(stream: Observable<unknown>, respond: (reply: unknown) => unknown): unknown;
  /** For a custom strategy to have: ends deliveries, and leaves the connection open. */
  stopConsuming?(): unknown;
}

/** What differs between kinds of transport. */
export interface TransportKind extends Drain {
  /** Runs in place of each of the transport's handlers. */
  around?(handler: Handler, args: unknown[]): unknown;
}

/** The transport's client or server, if it has one. `unwrap()` throws until it does. */
export function unwrapped<T>(transport: NestTransport): T | undefined {
  try {
    return transport.unwrap?.() as T | undefined;
  } catch {
    return undefined;
  }
}
