import type { Attributes, Context, Span, Tracer } from '@opentelemetry/api';
import { type OpenTelemetry, untraced } from 'nest-cloud-kubernetes/runtime/internal';
import type { Dispatcher } from 'undici';
import type { Attempt } from '../balancing/attempt.js';
import type { HttpRequest } from '../calls/contract.js';
import type { HttpTarget } from '../calls/http-target.js';

const SCOPE = 'nest-cloud-kubernetes';
const KNOWN_METHODS = new Set([
  'GET',
  'HEAD',
  'POST',
  'PUT',
  'DELETE',
  'CONNECT',
  'OPTIONS',
  'TRACE',
  'PATCH',
  'QUERY',
]);

/**
 * The span of one HTTP call, and under it one for each attempt, by OpenTelemetry's conventions for HTTP clients.
 * No span holds a query, a header, a route's parameters or an error's message.
 */
export class CallSpan {
  readonly #context: Context;
  #attempts = 0;

  private constructor(
    private readonly api: OpenTelemetry,
    private readonly tracer: Tracer,
    private readonly span: Span,
    private readonly attributes: Attributes,
  ) {
    this.#context = api.trace.setSpan(api.context.active(), span);
  }

  /** Gives nothing while no SDK is registered, or where tracing is suppressed. */
  static start(api: OpenTelemetry, target: HttpTarget, { method, path, route }: HttpRequest): CallSpan | undefined {
    const tracer = api.trace.getTracer(SCOPE);
    // All that the API has without an SDK. prom-client installs it in many apps that do not trace.
    if (tracer instanceof api.ProxyTracer) return undefined;
    const { serviceId, port } = target.query;
    const known = KNOWN_METHODS.has(method) ? method : undefined;
    const fixed = target.fixed?.instances[0];
    const attributes: Attributes = {
      'http.request.method': known ?? '_OTHER',
      'url.full': `${target.secure ? 'https' : 'http'}://${target.hostHeader}${route ?? path.replace(/[?#].*/s, '')}`,
      'url.template': route,
      'server.address': fixed?.host ?? serviceId,
      'server.port': fixed?.port ?? (typeof port === 'number' ? port : target.secure ? 443 : 80),
      'peer.service': serviceId,
    };
    const name = route ? `${known ?? 'HTTP'} ${route}` : (known ?? 'HTTP');
    const span = tracer.startSpan(name, { kind: api.SpanKind.CLIENT, attributes });
    return api.isSpanContextValid(span.spanContext()) ? new CallSpan(api, tracer, span, attributes) : undefined;
  }

  /** Sends an attempt, whose `wire` is set, under a span that lasts until the attempt has ended. */
  send(
    attempt: Attempt,
    options: Dispatcher.DispatchOptions,
    start: (options: Dispatcher.DispatchOptions) => void,
  ): void {
    const { api } = this;
    const { host, port, podName } = attempt.endpoint.instance;
    const attributes = Object.assign({}, this.attributes, {
      'network.peer.address': host,
      'network.peer.port': port,
      'http.request.resend_count': this.#attempts++ || undefined,
      'nest_cloud.attempt.pod': podName,
      'nest_cloud.attempt.reason': attempt.reason,
      'nest_cloud.attempt.cause': attempt.previous?.summary,
    });
    const method = String(attributes['http.request.method']).replace('_OTHER', 'HTTP');
    const span = this.tracer.startSpan(method, { kind: api.SpanKind.CLIENT, attributes }, this.#context);
    const wire = attempt.wire!;
    attempt.wire = {
      abandon: () => {
        wire.abandon();
        this.#end(span, attempt.status, failureOf(attempt));
      },
    };
    const carrier: Record<string, string> = {};
    api.propagation.inject(api.trace.setSpan(this.#context, span), carrier);
    const traced = Object.assign({}, options, { headers: replaced(options.headers as string[], carrier) });
    // The undici instrumentation would add a span that knows only the pod's address, and a second `traceparent`.
    untraced(api, () => start(traced));
  }

  end(status: number | undefined, error?: Error): void {
    const { name, code } = (error ?? {}) as { name?: string; code?: unknown };
    // A caller that has lost interest, as one that destroys a stream, is no failure.
    const isFailure = error !== undefined && name !== 'AbortError';
    this.#end(this.span, status, isFailure ? (typeof code === 'string' ? code : (name ?? '_OTHER')) : undefined);
  }

  #end(span: Span, status: number | undefined, failure: string | undefined): void {
    const errorType = failure ?? (status !== undefined && status >= 400 ? String(status) : undefined);
    if (status !== undefined) span.setAttribute('http.response.status_code', status);
    if (errorType) span.setAttribute('error.type', errorType).setStatus({ code: this.api.SpanStatusCode.ERROR });
    try {
      span.end();
    } catch (error) {
      // A span processor's fault, which would otherwise leave the call unsettled.
      this.api.diag.error('A span could not be ended.', error);
    }
  }
}

/** Unless its status says it. */
function failureOf({ outcome, status = 0, note }: Attempt): string | undefined {
  const isWell = outcome === 'success' || outcome === 'cancelled' || status >= 400;
  return isWell ? undefined : (note ?? outcome);
}

/** A forwarded `traceparent` gives way to the attempt's own. */
function replaced(flat: readonly string[], carrier: Record<string, string>): string[] {
  const headers = flat.filter((_, i) => !Object.hasOwn(carrier, flat[i - (i % 2)]!.toLowerCase()));
  for (const name in carrier) headers.push(name, carrier[name]!);
  return headers;
}
