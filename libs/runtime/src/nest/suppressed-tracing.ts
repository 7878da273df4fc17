import type * as Api from '@opentelemetry/api';

/** The key behind `suppressTracing` in @opentelemetry/core. That package is part of the SDK, and no peer of ours. */
const SUPPRESSED = Symbol.for('OpenTelemetry SDK Context Key SUPPRESS_TRACING');

/** No instrumentation makes a span for `work`, or for what it starts. */
export function untraced<T>(api: typeof Api | undefined, work: () => T): T {
  return api ? api.context.with(api.ROOT_CONTEXT.setValue(SUPPRESSED, true), work) : work();
}
