import { createRequire } from 'node:module';
import { HttpInstrumentation } from '@opentelemetry/instrumentation-http';
import { UndiciInstrumentation } from '@opentelemetry/instrumentation-undici';
import { NodeTracerProvider, NoopSpanProcessor, type ReadableSpan } from '@opentelemetry/sdk-trace-node';
import { measure } from '../calls/measure.js';
import { report } from '../report.js';

/** Every span is sampled and recorded, and none is exported. */
class Tracers extends NoopSpanProcessor {
  readonly seen = new Set<string>();

  override onEnd(span: ReadableSpan): void {
    this.seen.add(span.instrumentationScope.name);
  }
}

export async function tracing(): Promise<void> {
  const tracers = new Tracers();
  new NodeTracerProvider({ spanProcessors: [tracers] }).register();
  const http = new HttpInstrumentation();
  // It patches the module when that is next required.
  createRequire(import.meta.url)('node:http');
  const peer = 'plain @nestjs/axios';
  for (const name of ['traced GET', 'traced GET, with the undici instrumentation too']) {
    const cpuUs = await measure({ name, concurrency: 32, calls: 4000, only: ['declarative', peer] });
    if (!tracers.seen.has(http.instrumentationName) || !tracers.seen.has('nest-cloud-kubernetes')) {
      throw new Error('A contender made no spans.');
    }
    const [ours, theirs] = [cpuUs('declarative'), cpuUs(peer)];
    report({ name, unit: 'us of CPU', ours, peer: `${peer} under the http instrumentation`, theirs, atMost: 0.5 });
    new UndiciInstrumentation().enable();
  }
}
