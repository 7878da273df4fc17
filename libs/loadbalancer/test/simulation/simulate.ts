import { createInstance } from 'nest-cloud-kubernetes/core';
import { of } from 'rxjs';
import type { Attempt } from '../../src/balancing/attempt.js';
import { BalancedCall, type FailureKind } from '../../src/balancing/balanced-call.js';
import { BalancedService } from '../../src/balancing/balanced-service.js';
import { type Outcome, outcomeOfStatus } from '../../src/balancing/outcome.js';
import type { Ping } from '../../src/balancing/tcp-ping.js';
import { policyFor } from '../../src/policy.js';
import { loadBalancerSettings } from '../../src/settings.js';
import { EventQueue } from './event-queue.js';
import { SimulatedPod } from './simulated-pod.js';
import { type Request, seeded, type World } from './world.js';

const QUIET = { log() {}, warn() {}, error() {} };
const REPETITIONS = { GET: 'read-only', PUT: 'idempotent', POST: 'never' } as const;

export interface Result {
  readonly request: Request;
  /** The pod of each request that reached one. */
  readonly runs: number[];
  succeeded: boolean;
  ms: number;
}

/** Runs a world with the real policy, or with a plain client: round robin, one attempt, the same time limit. */
export function simulate(world: World, client: 'ours' | 'round robin', options = {}) {
  const queue = new EventQueue();
  const pods = Array.from({ length: world.pods }, (_, index) => new SimulatedPod(world, index));
  /** A blocked caller reads what has arrived before it runs its timers. */
  const tell = (caller: number, at: number, run: () => void, isTimer = false) => {
    const block = caller === 0 && world.blocks.find(([from, until]) => from <= at && at < until);
    queue.add(block ? block[1] + (isTimer ? 0.001 : 0) : at, run);
  };

  let pings = 0;
  const { value } = loadBalancerSettings.schema['~standard'].validate(options) as any;
  const instances = pods.map((_, index) => createInstance({ serviceId: 'shop', host: '127.0.0.1', port: index + 1 }));
  const services = Array.from({ length: world.callers }, (_, caller) => {
    const ping: Ping = ({ port }, onEnd) => {
      let isOpen = true;
      const answeredAt = pods[port - 1].ping(queue.now);
      pings++;
      tell(caller, Math.min(answeredAt, queue.now + 60_000), () => isOpen && onEnd(queue.now >= answeredAt, queue.now));
      return () => void (isOpen = false);
    };
    const service = new BalancedService({ serviceId: 'shop' }, policyFor('shop', value), QUIET, ping);
    service.follow(of({ stale: false, instances }), () => {});
    return service;
  });

  function exchange(
    result: Result,
    pod: number,
    isWanted: () => boolean,
    on: { sending(): void; end(status?: number): void },
  ) {
    const { request } = result;
    const connection = pods[pod].connect(queue.now);
    tell(request.caller, connection.at, () => {
      if (!isWanted()) return;
      if (connection.isRefused) return on.end();
      on.sending();
      result.runs.push(pod);
      const answer = pods[pod].serve(request, queue.now);
      tell(request.caller, answer.at, () => isWanted() && on.end(answer.status));
    });
  }

  const turns = services.map((_, caller) => caller);
  function callPlainly(result: Result) {
    const { caller } = result.request;
    const startedAt = queue.now;
    let isOver = false;
    const end = (status?: number) => {
      if (!isOver) Object.assign(result, { succeeded: status === 200, ms: queue.now - startedAt });
      isOver = true;
    };
    tell(caller, startedAt + world.limitMs, end, true);
    exchange(result, turns[caller]++ % world.pods, () => !isOver, { sending() {}, end });
  }

  /** Does for a `BalancedCall` what `HttpCall` does. */
  function callBalanced(result: Result) {
    const { caller, method } = result.request;
    const startedAt = queue.now;
    const deadline = startedAt + world.limitMs;
    let alarm = 0;
    const settle = (outcome: Outcome) => {
      alarm++;
      call.settle(outcome, queue.now);
      Object.assign(result, { succeeded: outcome === 'success', ms: queue.now - startedAt });
    };
    const schedule = (own = ++alarm) =>
      tell(caller, Math.min(call.reviewAt, deadline), () => own === alarm && onDue(), true);
    const onDue = () => {
      if (queue.now >= deadline) settle(call.outcomeOfTimeout(deadline, queue.now));
      else if (call.review(queue.now)) schedule();
      else settle(call.outcomeOf(call.latest, 'unreachable'));
    };
    const send = (attempt: Attempt) =>
      exchange(result, attempt.endpoint.instance.port - 1, () => !attempt.outcome, {
        sending: () => call.sending(attempt, queue.now),
        end: (status) => {
          if (status) attempt.heard(queue.now);
          const failure: FailureKind | undefined = status === 503 ? 'declined' : status ? undefined : 'refused';
          if (failure && call.survives(attempt, failure, queue.now)) return schedule();
          if (status) call.takeAnswerOf(attempt, queue.now);
          settle(status ? outcomeOfStatus(status) : 'unreachable');
        },
      });
    const request = { key: undefined, header: () => undefined, repetition: REPETITIONS[method] };
    let call: BalancedCall;
    try {
      call = new BalancedCall(services[caller], request, { send }, world.limitMs, startedAt);
    } catch (error: any) {
      if (error.code) return;
      throw error;
    }
    send(call.latest);
    schedule();
  }

  const results = world.requests.map((request): Result => ({ request, runs: [], succeeded: false, ms: 0 }));
  const call = client === 'ours' ? callBalanced : callPlainly;
  for (const result of results) tell(result.request.caller, result.request.at, () => call(result));
  const random = Math.random;
  Math.random = seeded(world.requests.length);
  try {
    queue.runAll();
  } finally {
    Math.random = random;
  }
  const successes = results.filter(({ succeeded }) => succeeded).length;
  return { results, services, pings, successes, load: results.reduce((sum, { runs }) => sum + runs.length, 0) };
}
