import { afterEach, expect, test } from '@jest/globals';
import * as api from '@opentelemetry/api';
import { NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { untraced } from '../../src/nest/suppressed-tracing.js';

afterEach(() => {
  for (const part of [api.trace, api.context, api.propagation]) part.disable();
});

test("the SDK's tracer and propagator obey the key that suppresses tracing", () => {
  new NodeTracerProvider().register();
  const tracer = api.trace.getTracer('test');
  const parent = tracer.startSpan('parent');
  const observe = () => {
    const carrier = {};
    api.propagation.inject(api.trace.setSpan(api.context.active(), parent), carrier);
    return [tracer.startSpan('work').isRecording(), Object.keys(carrier)];
  };
  expect(observe()).toEqual([true, ['traceparent']]);
  expect(untraced(api, observe)).toEqual([false, []]);
});
