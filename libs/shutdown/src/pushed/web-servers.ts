import type { Server } from 'node:http';
import type { INestApplicationContext, WebSocketAdapter } from '@nestjs/common';
import type { HttpAdapterHost } from '@nestjs/core';
import {
  checkResponseHead,
  forEachHttpServer,
  httpServersUnder,
  onWebSocketAdapter,
  type ShutdownHandle,
} from 'nest-cloud-kubernetes/runtime/internal';
import type { Drain } from '../drain.js';
import { HttpDrain } from './http-drain.js';
import { WebSocketDrain } from './websocket-drain.js';

/** Finds the app's HTTP servers, those of gateways with ports of their own among them, and gives each its drain. */
export class WebServers {
  readonly #servers = new Map<Server, HttpDrain>();
  readonly #adapters = new WeakSet<WebSocketAdapter>();
  readonly #webSockets: WebSocketDrain;

  constructor(
    app: INestApplicationContext,
    host: HttpAdapterHost,
    private readonly shutdown: ShutdownHandle,
  ) {
    this.#webSockets = new WebSocketDrain(shutdown.tracked);
    checkResponseHead();
    forEachHttpServer(host, (server) => this.#add(server));
    onWebSocketAdapter(app, (adapter) => this.#observe(adapter));
    if (host.httpAdapter) {
      const listen = host.httpAdapter.listen.bind(host.httpAdapter) as (...args: unknown[]) => unknown;
      // After a signal during the boot, `app.listen()` stays pending.
      host.httpAdapter.listen = (...args: unknown[]) => (shutdown.signal.aborted ? undefined : listen(...args));
    }
  }

  /** WebSockets come last, so that every listener has closed before a client is told to leave and tries to come back. */
  get drains(): Drain[] {
    return [...this.#servers.values(), this.#webSockets];
  }

  #add(server: Server): void {
    if (!this.#servers.has(server))
      this.#servers.set(server, new HttpDrain(server, this.shutdown.work, this.#webSockets));
  }

  #observe(adapter: WebSocketAdapter): void {
    if (this.#adapters.has(adapter)) return;
    this.#adapters.add(adapter);
    const bindClientConnect = adapter.bindClientConnect.bind(adapter);
    adapter.bindClientConnect = (gateway: object, callback) => {
      this.#webSockets.gateways.add(gateway);
      for (const server of httpServersUnder(gateway, adapter)) this.#add(server);
      return bindClientConnect(gateway, callback) as unknown;
    };
    const bindMessageHandlers = adapter.bindMessageHandlers.bind(adapter);
    adapter.bindMessageHandlers = (client: object, handlers, transform) => {
      const calls = this.#webSockets.callsOf(client);
      return bindMessageHandlers(client, handlers, (result) => calls.follow(transform(result))) as unknown;
    };
  }
}
