import { EventEmitter } from 'node:events';
import type { IncomingMessage, Server } from 'node:http';
import { createRequire } from 'node:module';
import type * as Api from '@opentelemetry/api';
import { aroundRequests } from './request-gate.js';

export type OpenTelemetry = typeof Api;

/** The key of `suppressTracing` in @opentelemetry/core, which the SDK's tracers and propagators obey. */
const SUPPRESSED = Symbol.for('OpenTelemetry SDK Context Key SUPPRESS_TRACING');

/** The optional peer, if the app has it. */
export function openTelemetry(): OpenTelemetry | undefined {
  try {
    return createRequire(import.meta.url)('@opentelemetry/api') as OpenTelemetry;
  } catch {
    return undefined;
  }
}

/** No instrumentation makes a span for `work`, or for what it starts. */
export function untraced<T>(api: OpenTelemetry | undefined, work: () => T): T {
  return api ? api.context.with(api.ROOT_CONTEXT.setValue(SUPPRESSED, true), work) : work();
}

/** These requests get no server span, and whatever they cause gets none either. */
export function hideFromTracing(server: Server, isHidden: (request: IncomingMessage) => boolean): void {
  const api = openTelemetry();
  if (!api) return;
  aroundRequests(server, (request, response, proceed) => {
    if (!isHidden(request)) return proceed();
    // The http instrumentation is a patch of `Server.prototype.emit`, and starts from a context of its own.
    return untraced(api, () => EventEmitter.prototype.emit.call(server, 'request', request, response));
  });
}
