import { setTimeout as delay } from 'node:timers/promises';
import { openTelemetry } from 'nest-cloud-kubernetes/runtime/internal';
import type { Balancer } from '../balancing/balancer.js';
import { CallSpan } from '../context/call-span.js';
import { Caller } from '../context/caller.js';
import type { IncomingHeaders } from '../context/incoming-headers.js';
import { closedError } from '../errors.js';
import { DeadlineQueue } from './deadline-queue.js';
import { HttpCalls, type HttpRequest, type Receiver } from './contract.js';
import { HttpCall } from './http-call.js';
import type { HttpTarget } from './http-target.js';
import { Connections } from './pod-connections.js';

/** For calls that nobody awaited, such as a last audit record. */
const CLOSING_GRACE_MS = 1000;
const CLOSING_POLL_MS = 10;

/** What all calls share. */
export interface CallContext {
  readonly deadlines: DeadlineQueue<HttpCall>;
  readonly connections: Connections;
}

export class UndiciCalls extends HttpCalls {
  readonly #context: CallContext = { deadlines: new DeadlineQueue(), connections: new Connections() };
  readonly #tracing = openTelemetry();

  constructor(
    private readonly balancer: Balancer,
    private readonly incoming: IncomingHeaders,
  ) {
    super();
  }

  send(target: HttpTarget, request: HttpRequest, receiver: Receiver): void {
    const now = performance.now();
    let call: HttpCall | undefined;
    let caller: Caller | undefined;
    try {
      const span = this.#tracing && CallSpan.start(this.#tracing, target, request);
      caller = new Caller(receiver, span, this.incoming.current);
      call = new HttpCall(this.#context, target, this.balancer.service(target), request, caller, now);
      call.start(now);
    } catch (error) {
      if (call) call.fail(error as Error, 'cancelled');
      else (caller ?? receiver).onError(error as Error);
    }
  }

  async close(): Promise<void> {
    const { deadlines, connections } = this.#context;
    const deadline = performance.now() + CLOSING_GRACE_MS;
    while (deadlines.entries.length > 0 && performance.now() < deadline) await delay(CLOSING_POLL_MS);
    // Every pod leaves, which drains its connections.
    this.balancer.close();
    for (const call of deadlines.entries.slice()) call.fail(closedError(call), 'cancelled');
    deadlines.stop();
    connections.close();
  }
}
