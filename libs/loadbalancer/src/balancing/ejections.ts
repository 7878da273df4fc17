import { backoffMs } from 'nest-cloud-kubernetes/core/internal';
import type { Policy } from '../settings.js';
import type { Endpoint, Standing } from './endpoint.js';
import { isFailure, type Outcome } from './outcome.js';

/** A run of failures is the pod's own when the other pods would have it less often than this. */
const BY_CHANCE = 1e-6;

interface EjectionRecord {
  /** Ejections with no long good spell between them. */
  readonly count: number;
  readonly until: number;
}

export interface EjectionListener {
  /** Any change of standing. */
  onStanding(endpoint: Endpoint, before: Standing): void;
}

/** Sets failing endpoints aside and lets them back through one probe. It needs no timer: calls drive it. */
export class Ejections {
  readonly #aside = new Set<Endpoint>();
  readonly #records = new WeakMap<Endpoint, EjectionRecord>();
  #rules: Policy['ejection'] | undefined;
  #endpoints: readonly Endpoint[] = [];
  #capacity = 0;
  #nextReviewAt = Infinity;

  constructor(private readonly listener: EjectionListener) {}

  /** Call after each change of instances or settings: fewer may now be ejected. */
  configure(rules: Policy['ejection'], endpoints: readonly Endpoint[]): void {
    this.#rules = rules;
    this.#endpoints = endpoints;
    const share = Math.floor((endpoints.length * rules.maxPercent) / 100);
    this.#capacity = rules.enabled ? Math.max(0, Math.min(share, endpoints.length - 1)) : 0;
    for (const endpoint of this.#aside) if (endpoint.gone) this.#aside.delete(endpoint);
    for (const endpoint of this.#aside) if (this.#aside.size > this.#capacity) this.#set(endpoint, 'active');
  }

  /** Puts those whose time is up on probation. */
  review(now: number): void {
    if (now < this.#nextReviewAt) return;
    this.#nextReviewAt = Infinity;
    for (const endpoint of this.#aside) {
      if (endpoint.standing !== 'ejected') continue;
      const { until } = this.#records.get(endpoint)!;
      if (until <= now) this.#set(endpoint, 'probation');
      else this.#nextReviewAt = Math.min(this.#nextReviewAt, until);
    }
  }

  /** For when calls run out of time: the pods that are left may be too few. */
  probeAll(): void {
    for (const endpoint of this.#aside) if (endpoint.standing === 'ejected') this.#set(endpoint, 'probation');
  }

  /** Whether the attempt that now starts is the endpoint's probe. */
  beginProbe(endpoint: Endpoint): boolean {
    if (endpoint.standing !== 'probation') return false;
    this.#set(endpoint, 'probing');
    return true;
  }

  endProbe(endpoint: Endpoint, outcome: Outcome, now: number): void {
    if (endpoint.standing !== 'probing' || endpoint.gone) return;
    if (isFailure(outcome)) this.#eject(endpoint, now);
    else this.#set(endpoint, outcome === 'cancelled' ? 'probation' : 'active');
  }

  noteFailure(endpoint: Endpoint, outcome: Outcome, now: number): void {
    if (endpoint.standing !== 'active' || endpoint.gone || this.#aside.size >= this.#capacity) return;
    if (endpoint.consecutiveFailures < this.#rules!.consecutiveFailures) return;
    if (outcome === 'unreachable' || this.#standsOut(endpoint)) this.#eject(endpoint, now);
  }

  /** A route that is broken everywhere gives every pod runs of failures, and ejecting some would only load the rest. */
  #standsOut(suspect: Endpoint): boolean {
    const others = this.#endpoints.filter((endpoint) => endpoint !== suspect && endpoint.standing === 'active');
    // In a burst, one pod's failures may all be read before the first of another's.
    if (others.some(({ waiting }) => waiting > 0) && others.every(({ servedFrom }) => servedFrom < suspect.failingFrom))
      return false;
    const usualRate = others.reduce((sum, { failureRate }) => sum + failureRate, 0) / others.length;
    return usualRate ** suspect.consecutiveFailures < BY_CHANCE;
  }

  #eject(endpoint: Endpoint, now: number): void {
    const { duration, maxDuration } = this.#rules!;
    const last = this.#records.get(endpoint);
    const relapsed = last && (endpoint.standing === 'probing' || now - last.until < maxDuration);
    // Probing a pod that takes no connection loses no call, and the others may need it back soon.
    const count = relapsed && !endpoint.isUnreachable ? last.count + 1 : 1;
    const until = now + backoffMs(count, { initialMs: duration, maxMs: Math.max(duration, maxDuration) });
    this.#records.set(endpoint, { count, until });
    this.#nextReviewAt = Math.min(this.#nextReviewAt, until);
    this.#set(endpoint, 'ejected');
  }

  #set(endpoint: Endpoint, standing: Standing): void {
    const before = endpoint.standing;
    endpoint.standing = standing;
    if (standing === 'active') this.#aside.delete(endpoint);
    else this.#aside.add(endpoint);
    this.listener.onStanding(endpoint, before);
  }
}
