import { NestCloudError } from 'nest-cloud-kubernetes/core';
import type { Exchange } from './exchange.js';

export type Handler = (exchange: Exchange, first: string, second: string) => void | Promise<void>;

/** Handlers by path and method. In a path, `*` takes one segment, which the handler is given. */
export type RouteTable = Readonly<Record<string, Readonly<Partial<Record<string, Handler>>>>>;

interface Route {
  readonly pattern: RegExp;
  readonly handlers: RouteTable[string];
}

/** Finds the operation for a path below `/eureka/`, with or without `v2/` and a final slash. */
export class Routes {
  readonly #routes: readonly Route[];

  constructor(table: RouteTable) {
    this.#routes = Object.entries(table).map(([path, handlers]) => ({
      pattern: new RegExp(`^/eureka/(?:v2/)?${path.replaceAll('*', '([^/]+)')}/?$`),
      handlers,
    }));
  }

  dispatch(exchange: Exchange, path: string): void | Promise<void> {
    const { method = '' } = exchange.request;
    const allowed: string[] = [];
    for (const { pattern, handlers } of this.#routes) {
      const match = pattern.exec(path);
      if (!match) continue;
      const handler = handlers[method === 'HEAD' ? 'GET' : method];
      if (handler) return handler(exchange, decode(match[1]), decode(match[2]));
      allowed.push(...Object.keys(handlers));
    }
    if (allowed.length > 0) exchange.response.setHeader('allow', [...new Set(allowed)].join(', '));
    exchange.end(allowed.length > 0 ? 405 : 404);
  }
}

function decode(segment = ''): string {
  try {
    return segment.includes('%') ? decodeURIComponent(segment) : segment;
  } catch {
    throw new NestCloudError('EUREKA_BODY_INVALID', 'The path holds a broken percent escape');
  }
}
