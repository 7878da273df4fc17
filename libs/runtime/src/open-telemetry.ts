import { EventEmitter } from 'node:events';
import type { IncomingMessage, Server } from 'node:http';
import { createRequire } from 'node:module';
import type * as Api from '@opentelemetry/api';
import { untraced } from './nest/suppressed-tracing.js';
import { aroundEvents } from './request-gate.js';

export type OpenTelemetry = typeof Api;

/** The optional peer, if the app has it. */
export function openTelemetry(): OpenTelemetry | undefined {
  try {
    return createRequire(import.meta.url)('@opentelemetry/api') as OpenTelemetry;
  } catch {
    return undefined;
  }
}

/** These requests get no server span, and whatever they cause gets none either. */
export function hideFromTracing(server: Server, isHidden: (request: IncomingMessage) => boolean): void {
  // Not loaded at boot, where it would take some 15 ms of an app that has it only as another package's dependency.
  let loaded: { api: OpenTelemetry | undefined } | undefined;
  aroundEvents(
    server,
    (event, args, proceed) => {
      if (event !== 'request' || !isHidden(args[0] as IncomingMessage)) return proceed(event, args);
      const { api } = (loaded ??= { api: openTelemetry() });
      if (!api) return proceed(event, args);
      // The http instrumentation is a patch of `Server.prototype.emit`, and starts from a context of its own.
      return untraced(api, () => EventEmitter.prototype.emit.call(server, event, ...args));
    },
    'innermost',
  );
}
