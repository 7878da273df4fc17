import { parseDuration } from 'nest-cloud-kubernetes/core';
import { Dispatcher } from 'undici';
import type { Balancer } from '../balancing/balancer.js';
import type { HttpCalls, HttpRequest, Receiver } from '../calls/contract.js';
import type { HttpTarget } from '../calls/http-target.js';
import { ControllerReceiver } from './controller-receiver.js';
import type { Origins } from './origins.js';

type Options = Dispatcher.DispatchOptions;
type Handler = Dispatcher.DispatchHandler;

/** Where every copy of undici, Node's own too, keeps the global dispatcher in a form that takes the older handlers. */
const GLOBAL_DISPATCHER = Symbol.for('undici.globalDispatcher.1');

/** Balances calls to services, and hands all others to the process's own dispatcher as they are. */
export class BalancingDispatcher extends Dispatcher {
  readonly #formerGlobal = globalDispatcher();
  /** Marks a request that went to the global dispatcher, which may be this one inside a `RetryAgent` or an interceptor. */
  readonly #passedOn = Symbol('passed on');
  /** Global dispatchers that have brought such a request back. Asking them again would run their retries twice over. */
  readonly #leadingBack = new WeakSet<Dispatcher>([this]);

  constructor(
    private readonly origins: Origins,
    private readonly balancer: Balancer,
    private readonly calls: HttpCalls,
  ) {
    super();
  }

  override dispatch(options: Options, handler: Handler): boolean {
    mendContentLength(options.headers as Record<string, unknown> | undefined);
    let target: HttpTarget;
    try {
      target = this.origins.targetOf(String(options.origin));
    } catch (error) {
      receiverFor(handler).onError(error as Error);
      return true;
    }
    const claim = this.origins.claim(target);
    if (claim === 'no') return this.#passOn(options, handler);
    if (claim === 'yes') this.calls.send(target, options, receiverFor(handler));
    else this.#sendIfService(target, options, handler);
    return true;
  }

  // The connections belong to the application, and close with it.
  override close(callback?: () => void): Promise<void> {
    return Promise.resolve().then(callback);
  }

  override destroy(first?: Error | null | (() => void), callback?: () => void): Promise<void> {
    return this.close(typeof first === 'function' ? first : callback);
  }

  /** `a.b` may be a Service or a site. When discovery cannot tell, DNS can, so an outage cuts off no outside host. */
  #sendIfService(target: HttpTarget, options: Options, handler: Handler): void {
    const service = this.balancer.service(target);
    const decide = (): void => {
      try {
        if (service.nameIsVacant || service.closed) this.#passOn(options, handler);
        else this.calls.send(target, options, receiverFor(handler));
      } catch (error) {
        receiverFor(handler).onError(error as Error);
      }
    };
    if (service.known) decide();
    else service.whenKnown(decide);
  }

  #passOn(options: Options, handler: Handler): boolean {
    const global = globalDispatcher();
    if (this.#passedOn in options) this.#leadingBack.add(global);
    const older = receiverFor(handler) as unknown as Handler;
    if (this.#leadingBack.has(global)) return this.#formerGlobal.dispatch(withUndiciTimeout(options), older);
    return global.dispatch(Object.assign({ [this.#passedOn]: true }, withUndiciTimeout(options)), older);
  }
}

/** Not `getGlobalDispatcher()`, whose handlers depend on the version: 6 refuses the newer kind, and 8 the older. */
function globalDispatcher(): Dispatcher {
  return Reflect.get(globalThis, GLOBAL_DISPATCHER) as Dispatcher;
}

/** The `fetch` of Node 20 to 24 adds the body's length to one that the caller has set, as in `5, 5`, which undici refuses. */
function mendContentLength(headers: Record<string, unknown> | undefined): void {
  if (Array.isArray(headers)) return;
  for (const name in headers) {
    const value = headers[name];
    if (
      name.length === 14 &&
      name.toLowerCase() === 'content-length' &&
      typeof value === 'string' &&
      value.includes(', ')
    )
      headers[name] = value.replace(/^.*, /, '');
  }
}

/** `timeout` is ours, and undici would ignore it. */
function withUndiciTimeout(options: Options): Options {
  const { timeout } = options as HttpRequest;
  return timeout === undefined ? options : { ...options, headersTimeout: Math.ceil(parseDuration(timeout)) || 1 };
}

function receiverFor(handler: Handler): Receiver {
  return handler.onRequestStart ? new ControllerReceiver(handler) : (handler as Receiver);
}
