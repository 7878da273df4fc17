import type { EventEmitter } from 'node:events';
import type { ModulesContainer } from '@nestjs/core';
import { EMPTY, type Observable, ReplaySubject } from 'rxjs';
import type { Availability, Log } from 'nest-cloud-kubernetes/core/internal';
import { checkGrpcServer } from '../nest/grpc-server.js';

/** The part of a microservice's `Server` that tells when it takes messages. */
export interface Transport {
  listen(callback: (error?: unknown, ...rest: unknown[]) => void): unknown;
}

/** The app's microservice transports, present and future. Before 11.1.4, Nest is supported only without any. */
export function transportsOf<T extends Transport>(modules: ModulesContainer): Observable<T> {
  return modules.getRpcTargetRegistry?.<T>() ?? EMPTY;
}

export interface HttpListener {
  readonly server: EventEmitter & { readonly listening: boolean };
  /** `NestFactory.create` always makes a server. An app that gives it no routes may never mean to start it. */
  readonly hasRoutes: boolean;
}

const UNUSED_SERVER_GRACE_MS = 1000;
const PATIENCE_MS = 15_000;

/** Takes `Availability` to `running` once every bootstrap hook has run and every server of the app listens. */
export class Startup {
  /** Each microservice transport, as it begins to listen. */
  readonly listening = new ReplaySubject<Transport>();
  /** The package's own controllers, which do not show that the app means to serve HTTP. */
  readonly ownControllers = new Set<unknown>();
  readonly #awaited = new Set<Transport | 'hooks' | 'http'>(['hooks']);
  readonly #timers: NodeJS.Timeout[] = [];

  constructor(
    private readonly availability: Availability,
    private readonly log: Log,
  ) {}

  /** Not every transport reports a status, but each calls back from `listen`. */
  awaitTransport(transport: Transport): void {
    const listen = transport.listen.bind(transport);
    this.#awaited.add(transport);
    transport.listen = (callback) =>
      listen((error, ...rest) => {
        if (!error) {
          checkGrpcServer(transport);
          this.listening.next(transport);
          this.#arrive(transport);
        }
        callback(error, ...rest);
      });
  }

  hooksHaveRun(http: HttpListener | undefined): void {
    if (!this.#awaited.has('hooks')) return;
    if (http && !http.server.listening) {
      this.#awaited.add('http');
      http.server.once('listening', () => this.servesHttp());
      if (!http.hasRoutes) this.#after(UNUSED_SERVER_GRACE_MS, () => this.servesHttp());
    }
    this.#after(PATIENCE_MS, () => this.#explainWait());
    this.#arrive('hooks');
  }

  /** A request that reaches a route shows this too: the app may be behind a server that Nest did not make. */
  servesHttp(): void {
    this.#arrive('http');
  }

  close(): void {
    for (const timer of this.#timers.splice(0)) clearTimeout(timer);
  }

  #arrive(step: Transport | 'hooks' | 'http'): void {
    if (!this.#awaited.delete(step) || this.#awaited.size > 0) return;
    this.close();
    this.availability.enter('running');
  }

  #after(ms: number, action: () => void): void {
    this.#timers.push(setTimeout(action, ms).unref());
  }

  #explainWait(): void {
    if (this.availability.state.phase !== 'starting') return;
    this.log.warn(
      this.#awaited.has('http')
        ? "The app is not ready, because its HTTP server does not listen. Call app.listen(); with a server of your own, call Availability.enter('running')."
        : 'The app is not ready, because a microservice does not listen. Call listen() or startAllMicroservices().',
    );
  }
}
