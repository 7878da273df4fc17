import { AsyncLocalStorage } from 'node:async_hooks';
import type { IncomingHttpHeaders, IncomingMessage, Server, ServerResponse } from 'node:http';
import type { Live } from 'nest-cloud-kubernetes/core';
import { aroundEvents } from 'nest-cloud-kubernetes/runtime/internal';
import type { LoadBalancerSettings } from '../settings.js';

interface Served {
  headers: IncomingHttpHeaders | undefined;
  /** The response, once its caller has hung up. No event tells when the handler ends it. */
  abandoned?: ServerResponse;
}

/** The headers of the request that is being served, for `propagateHeaders`. */
export class IncomingHeaders {
  // It costs every promise in the process something, but only from its first `run`.
  readonly #served = new AsyncLocalStorage<Served>();
  #settingsSeen: LoadBalancerSettings | undefined;
  #isWanted = false;

  constructor(private readonly settings: Live<LoadBalancerSettings>) {}

  get current(): IncomingHttpHeaders | undefined {
    const served = this.#served.getStore();
    return served?.abandoned?.writableEnded ? undefined : served?.headers;
  }

  follow(server: Server): void {
    aroundEvents(server, (event, args, next) => {
      if (event !== 'request') return next(event, args);
      const [request, response] = args as [IncomingMessage, ServerResponse];
      const proceed = (): boolean => next(event, args);
      if (!this.#wanted()) return proceed();
      const served: Served = { headers: request.headers };
      // A timer that this request happened to start must not use its credentials for ever. A handler whose caller has
      // hung up is still serving.
      response.once('close', () => {
        if (response.writableEnded) served.headers = undefined;
        else served.abandoned = response;
      });
      // The body's events come from the socket, and a parser such as multer goes on to the handler from those.
      const emit = request.emit.bind(request) as (...args: unknown[]) => boolean;
      request.emit = (...args: unknown[]): boolean => this.#served.run(served, emit, ...args);
      return this.#served.run(served, proceed);
    });
  }

  close(): void {
    this.#served.disable();
  }

  #wanted(): boolean {
    const { value } = this.settings;
    if (value === this.#settingsSeen) return this.#isWanted;
    this.#settingsSeen = value;
    const policies = [value, ...Object.values(value.clients ?? {})];
    return (this.#isWanted = policies.some(({ propagateHeaders }) => propagateHeaders?.length));
  }
}
