import { AsyncResource } from 'node:async_hooks';
import { isDeepStrictEqual } from 'node:util';
import {
  type Absence,
  type Cached,
  isVacant,
  isVacantOrWrongPort,
  type Log,
  quote,
  type ServiceQuery,
  type ServiceState,
} from 'nest-cloud-kubernetes/core/internal';
import type { Observable, Subscription } from 'rxjs';
import { closedError, NoInstancesError, podOf, refusal } from '../errors.js';
import type { Policy } from '../settings.js';
import type { CallInfo } from '../strategies/strategy.js';
import { Affinity } from './affinity.js';
import type { CallRequest } from './balanced-call.js';
import { CallStatistics } from './call-statistics.js';
import { CircuitBreaker } from './circuit-breaker.js';
import { type EjectionListener, Ejections } from './ejections.js';
import type { Endpoint, Standing } from './endpoint.js';
import { OverloadLimit } from './overload-limit.js';
import { RetryBudget } from './retry-budget.js';
import { Roster } from './roster.js';
import { hasMetadata, Router } from './router.js';
import { StallDetector } from './stall-detector.js';
import type { Reach } from './subset.js';
import { type Ping, tcpPing } from './tcp-ping.js';

const NOT_KNOWN_YET: Absence = { reason: 'lookup-failed', message: 'Discovery has not answered yet.' };
const FILTERED_OUT: Absence = {
  reason: 'filtered-out',
  message: 'None has the metadata that nest.cloud.loadbalancer asks for: check that setting and the labels.',
};

/** One port of one service: who is there, how each has done, and who is next. It knows no protocol. */
export class BalancedService implements Cached, EjectionListener {
  readonly roster = new Roster();
  readonly ejections = new Ejections(this);
  readonly budget = new RetryBudget();
  readonly breaker = new CircuitBreaker(
    (open) => this.#onCircuit(open),
    () => this.#eligible.every(({ isUnreachable }) => isUnreachable),
  );
  readonly overload = new OverloadLimit((isOn) => this.#onOverload(isOn));
  readonly stalls: StallDetector;
  readonly statistics = new CallStatistics();
  /** Unset until discovery first answers. */
  state: ServiceState | undefined;
  /** A name that never had an instance may be anything that a request held, so it is kept out of the metrics. */
  everHadInstances = false;
  closed = false;
  readonly #affinity = new Affinity();
  readonly #waiting = new Set<() => void>();
  #eligible: readonly Endpoint[] = [];
  #router: Router | undefined;
  #subscription: Subscription | undefined;

  constructor(
    readonly query: ServiceQuery,
    public policy: Policy,
    private readonly log: Log,
    ping: Ping = tcpPing,
  ) {
    this.stalls = new StallDetector(ping, ({ stalled }) => {
      this.#router = undefined;
      if (stalled) this.statistics.stalls++;
    });
  }

  /** Whether a call belongs on one certain pod, which may hold its session or its shard. A short stall does not move it. */
  get pinsCalls(): boolean {
    const { strategy, sessionAffinity } = this.policy;
    const isSticky = sessionAffinity && this.state?.affinity !== undefined;
    return isSticky || strategy === 'consistent-hash' || typeof strategy === 'function';
  }

  get busy(): boolean {
    // A stale list could not be fetched again.
    const irreplaceable = this.state?.stale === true && this.#eligible.length > 0;
    return this.statistics.inFlight > 0 || this.#waiting.size > 0 || irreplaceable;
  }

  /** Whether nothing shows that the name is a service's. */
  get nameIsVacant(): boolean {
    return isVacant(this.state);
  }

  get vacant(): boolean {
    return isVacantOrWrongPort(this.state);
  }

  /** Whether `pick` can give its verdict now. */
  get known(): boolean {
    return this.state !== undefined || this.closed;
  }

  follow(states: Observable<ServiceState>, onVacant: () => void): void {
    this.#subscription = states.subscribe((state) => {
      this.state = state;
      this.everHadInstances ||= state.instances.length > 0;
      if (this.roster.update(state.instances)) this.breaker.reset(performance.now());
      this.#rearrange();
      this.#wake();
      if (this.vacant) onVacant();
    });
  }

  /** Calls `listener` once `known` holds, and keeps the process alive until then. Returns how to stop waiting. */
  whenKnown(listener: () => void): () => void {
    // Discovery's sockets are unref'd, so a Job would otherwise exit in the middle of its first call.
    const keepAlive = setInterval(() => {}, 60_000);
    const stop = (): void => {
      clearInterval(keepAlive);
      this.#waiting.delete(waiter);
    };
    // All who wait are woken at once, in the context of discovery.
    const caller = new AsyncResource('ServiceLookup');
    const waiter = (): void => {
      stop();
      caller.runInAsyncScope(listener);
    };
    this.#waiting.add(waiter);
    if (this.known) waiter();
    return stop;
  }

  configure(policy: Policy): void {
    if (isDeepStrictEqual(policy, this.policy)) return;
    this.policy = policy;
    this.#rearrange();
  }

  /** The endpoint for a call's first attempt. Throws if the call is refused. */
  admit(call: CallRequest, canaryRoll: number, limitMs: number, now: number): Endpoint {
    const { policy, statistics } = this;
    const service = this.query.serviceId;
    try {
      const endpoint = this.#doubtedFor(call, canaryRoll, now) ?? this.pick(call, canaryRoll, now);
      if (statistics.inFlight >= (policy.maxConcurrentCalls ?? Infinity)) throw refusal('CONCURRENCY_LIMIT', service);
      if (policy.overload.enabled && !this.overload.admits(statistics.waiting, limitMs, now))
        throw refusal('OVERLOADED', service);
      if (!this.breaker.admits(policy.circuitBreaker, now)) throw refusal('CIRCUIT_OPEN', service);
      this.budget.deposit(now);
      return endpoint;
    } catch (error) {
      statistics.calls.rejected++;
      throw error;
    }
  }

  /** Where a call would go. This counts nothing. */
  pick(call: CallInfo, canaryRoll: number, now: number): Endpoint {
    const router = this.#currentRouter(now);
    if (!router) throw this.#whyNone();
    const subset = router.subsetFor(call, canaryRoll);
    const affinity = this.state?.affinity;
    const stays = affinity !== undefined && this.policy.sessionAffinity && subset === router.rest;
    return stays ? this.#affinity.pick(subset, call, affinity.timeoutMs, now) : subset.pick(call);
  }

  pickAnother(
    call: CallInfo,
    canaryRoll: number,
    tried: readonly Endpoint[],
    reach: Reach,
    now: number,
  ): Endpoint | undefined {
    const router = this.#currentRouter(now);
    try {
      const routed = router?.subsetFor(call, canaryRoll).pickAnother(call, tried, false);
      return routed ?? (reach === 'same-route' ? undefined : router?.rest.pickAnother(call, tried, reach === 'any'));
    } catch {
      // The user's strategy wants none of the others, as for a shard with one owner. The call keeps its own outcome.
      return undefined;
    }
  }

  onStanding(endpoint: Endpoint, before: Standing): void {
    this.#router = undefined;
    if (endpoint.standing === 'ejected') this.statistics.ejections++;
    const name = `${podOf(endpoint.instance)} of ${quote(this.query.serviceId)}`;
    if (before === 'active') this.log.warn(`${name} keeps failing, and is set aside until a probe succeeds.`);
    if (endpoint.standing === 'active') this.log.log(`${name} gets calls again.`);
  }

  close(): void {
    this.closed = true;
    this.#subscription?.unsubscribe();
    this.roster.update([]);
    this.#rearrange();
    this.#wake();
  }

  #doubtedFor(call: CallRequest, canaryRoll: number, now: number): Endpoint | undefined {
    const doubted = call.repetition === 'read-only' ? this.stalls.takeDoubted() : undefined;
    if (!doubted || this.pinsCalls || !this.policy.backup.enabled || !this.policy.retry.enabled) return undefined;
    return this.#currentRouter(now)?.subsetFor(call, canaryRoll).prefers(doubted) ? doubted : undefined;
  }

  #currentRouter(now: number): Router | undefined {
    if (this.#eligible.length === 0) return undefined;
    this.ejections.review(now);
    return (this.#router ??= new Router(
      this.query.serviceId,
      this.#eligible,
      this.policy,
      this.state?.caller,
      this.pinsCalls,
    ));
  }

  #rearrange(): void {
    const { metadata, ejection } = this.policy;
    const { listed } = this.roster;
    this.#eligible = metadata ? listed.filter((endpoint) => hasMetadata(endpoint, metadata)) : listed;
    this.ejections.configure(ejection, this.#eligible);
    this.stalls.configure(this.policy.stallDetection.enabled ? this.#eligible : []);
    if (!this.policy.overload.enabled) this.overload.lift();
    this.#router = undefined;
  }

  #wake(): void {
    for (const waiter of this.#waiting) waiter();
  }

  #whyNone(): Error {
    const service = this.query.serviceId;
    // A vacant one may be closed to make room, while the app runs on.
    if (this.closed && !this.vacant) return closedError({ service });
    return new NoInstancesError(service, this.state ? (this.state.absence ?? FILTERED_OUT) : NOT_KNOWN_YET);
  }

  #onOverload(isOn: boolean): void {
    const name = quote(this.query.serviceId);
    if (isOn) this.log.warn(`Calls to ${name} are running out of time. Those that it cannot take are refused at once.`);
    else this.log.log(`${name} takes all its calls again.`);
  }

  #onCircuit(open: boolean): void {
    const circuit = `The circuit of ${quote(this.query.serviceId)}`;
    if (open) this.log.warn(`${circuit} is open: too many calls failed. Calls are refused until a trial succeeds.`);
    else this.log.log(`${circuit} is closed again.`);
  }
}
