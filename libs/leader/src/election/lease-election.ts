import { type Log, messageOf } from 'nest-cloud-kubernetes/core/internal';
import { KubernetesApiError } from 'nest-cloud-kubernetes/kubernetes/internal';
import { Candidate, type Claim, type Timing } from './candidate.js';
import type { Election } from './election.js';
import type { LeaseApi, LeaseWatch } from './lease-api.js';
import { holderOf, released } from './lease.js';

// Keeps a Lease with an absurd duration from overflowing a timer.
const MAX_SLEEP_MS = 60_000;
// A shutdown should not wait longer for an API server that is down.
const RELEASE_TIMEOUT_MS = 3000;
const RELEASE_ATTEMPTS = 3;

/** Runs a `Candidate` against the API server: one call at a time, woken by the watch and by one timer. */
export class LeaseElection implements Election {
  failures = 0;
  readonly #candidate: Candidate;
  #phase: 'new' | 'competing' | 'withdrawn' | 'stopped' = 'new';
  #onChange = (): void => {};
  #watch: LeaseWatch | undefined;
  #timer: NodeJS.Timeout | undefined;
  #call: AbortController | undefined;
  #notBefore = 0;
  #pollAt = 0;
  #hasClaimed = false;

  constructor(
    private readonly api: LeaseApi,
    identity: string,
    private readonly timing: Timing,
    private readonly log: Log,
  ) {
    this.#candidate = new Candidate(identity, timing);
  }

  get fence(): number | undefined {
    return this.#candidate.fence(performance.now());
  }

  get leaderId(): string | undefined {
    return this.#candidate.leaderId(performance.now());
  }

  start(onChange: () => void): void {
    this.#phase = 'competing';
    this.#onChange = onChange;
    this.#watch = this.api.watch(
      (lease) => this.#candidate.watched(lease, performance.now()),
      () => this.#advance(),
    );
    this.#advance();
  }

  withdraw(): void {
    this.#phase = 'withdrawn';
  }

  async stop({ release }: { release: boolean }): Promise<void> {
    this.#phase = 'stopped';
    clearTimeout(this.#timer);
    this.#watch?.close();
    this.#call?.abort();
    if (!release || !this.#hasClaimed) return;
    await this.#release(AbortSignal.timeout(RELEASE_TIMEOUT_MS)).catch((error: unknown) =>
      this.log.warn(`The Lease could not be released, so the next leader waits until it expires. ${messageOf(error)}`),
    );
  }

  /** Does what is due, and sets the timer for what comes next. */
  #advance(): void {
    this.#onChange();
    clearTimeout(this.#timer);
    const now = performance.now();
    const leads = this.#candidate.fence(now) !== undefined;
    if (this.#phase === 'stopped' || (this.#phase === 'withdrawn' && !leads)) return;

    const pollAt = leads || this.#watch?.working ? Infinity : this.#pollAt;
    const callAt = Math.max(this.#notBefore, Math.min(pollAt, this.#candidate.dueAt(now) ?? now));
    if (!this.#call && callAt <= now) void this.#attempt(this.#candidate.claim(now, new Date()));

    const deadline = leads ? this.#candidate.deadline : undefined;
    const wakeAt = Math.min(this.#call ? Infinity : callAt, deadline ?? Infinity, now + MAX_SLEEP_MS);
    this.#timer = setTimeout(() => this.#advance(), Math.ceil(wakeAt - now)).unref();
  }

  async #attempt(claim: Claim | undefined): Promise<void> {
    const call = (this.#call = new AbortController());
    // Half, so that a call that hangs leaves time for another.
    const timeoutMs = this.timing.renewDeadlineMs / 2;
    const timeout = setTimeout(() => call.abort(), timeoutMs).unref();
    const retryAt = (this.#pollAt = performance.now() + this.timing.retryMs);
    try {
      if (!(await this.#exchange(claim, call.signal))) this.#notBefore = retryAt;
    } catch (error) {
      const askedMs = error instanceof KubernetesApiError ? error.retryAfterMs : 0;
      this.#notBefore = Math.max(retryAt, performance.now() + askedMs);
      this.#report(claim, call.signal.aborted ? `No answer came within ${timeoutMs} ms.` : messageOf(error));
    }
    clearTimeout(timeout);
    this.#call = undefined;
    this.#advance();
  }

  /** Whether it got anywhere. A conflict that the next read does not explain must not be retried at once. */
  async #exchange(claim: Claim | undefined, signal: AbortSignal): Promise<boolean> {
    this.#hasClaimed ||= claim !== undefined;
    const stored = claim && (await this.api.write(claim.lease, signal));
    if (stored) {
      this.#candidate.accepted(claim, stored, performance.now());
      return true;
    }
    const lease = await this.api.read(signal);
    this.#candidate.read(lease, performance.now());
    return !claim || lease?.metadata?.resourceVersion !== claim.lease.metadata?.resourceVersion;
  }

  #report(claim: Claim | undefined, reason: string): void {
    if (this.#phase === 'stopped') return;
    this.failures++;
    const written = claim?.isRenewal ? 'renewed' : 'taken';
    this.log.warn(`The Lease could not be ${claim ? written : 'read'}. ${reason}`);
  }

  /** Goes by the Lease as it is now, and not as it was last seen: a successor's must be left alone. */
  async #release(signal: AbortSignal): Promise<void> {
    for (let attempt = 0; attempt < RELEASE_ATTEMPTS; attempt++) {
      const lease = await this.api.read(signal);
      if (!lease || holderOf(lease) !== this.#candidate.identity) return;
      if (await this.api.write(released(lease, new Date()), signal)) return;
    }
    throw new Error('Something else keeps changing it.');
  }
}
