import type { EventEmitter } from 'node:events';
import type { Server } from 'node:http';
import type { Duplex } from 'node:stream';
import type { INestApplicationContext, WebSocketAdapter } from '@nestjs/common';
import { ApplicationConfig } from '@nestjs/core';
import { extendsClassNamed } from './class-names.js';
import { expectPrivateMember } from './private-member.js';

/** A connection of the `ws` library, on which socket.io, graphql-ws and @fastify/websocket stand too. */
export interface WebSocket {
  close(code: number): void;
}

/** The engine.io connection under a socket.io client's namespaces. */
export interface EngineConnection extends EventEmitter {
  readonly transport: { readonly socket?: WebSocket };
  readonly writeBuffer: readonly unknown[];
  close(discard?: boolean): void;
}

interface GatewayServer {
  /** A namespace's socket.io server. */
  readonly server?: GatewayServer;
  readonly engine?: { readonly clients: Record<string, EngineConnection> };
  readonly httpServer?: Server;
  readonly _server?: Server | null;
}

/** Visits the app's WebSocket adapter, whether it is set already, set later, or the default that Nest makes in `init()`. */
export function onWebSocketAdapter(app: INestApplicationContext, visit: (adapter: WebSocketAdapter) => void): void {
  const config = app.get(ApplicationConfig);
  const holds = typeof config.setIoAdapter === 'function';
  if (
    !expectPrivateMember(
      holds,
      "Nest's ApplicationConfig.setIoAdapter",
      "a shutdown does not wait for gateways' replies",
    )
  )
    return;
  if (config.getIoAdapter()) visit(config.getIoAdapter());
  const set = config.setIoAdapter.bind(config);
  config.setIoAdapter = (adapter) => {
    set(adapter);
    visit(adapter);
  };
}

/** The HTTP servers that may carry a gateway's clients: the app's, or one on a port of its own. */
export function httpServersUnder(gateway: object, adapter: object): Server[] {
  const { server, httpServer, _server } = gateway as GatewayServer;
  const { httpServersRegistry } = adapter as { httpServersRegistry?: Map<number, Server> };
  const holds =
    !extendsClassNamed(gateway, 'WebSocketServer') || '_server' in gateway || httpServersRegistry !== undefined;
  expectPrivateMember(
    holds,
    "The HTTP server of ws or of Nest's WsAdapter",
    'a gateway on its own port is not drained',
  );
  return [server?.httpServer, httpServer, _server, ...(httpServersRegistry?.values() ?? [])].flatMap(
    (found) => found ?? [],
  );
}

/** None for a server that is not socket.io's. */
export function engineConnectionsOf(gateway: object): EngineConnection[] {
  const { server, engine = server?.engine } = gateway as GatewayServer;
  return Object.values(engine?.clients ?? {});
}

/** The connection that `ws` runs on an upgraded socket. */
export function webSocketOn(socket: Duplex): WebSocket | undefined {
  const key = Object.getOwnPropertySymbols(socket).find(({ description }) => description === 'websocket');
  return key && (Reflect.get(socket, key) as WebSocket | undefined);
}
