import { randomIndex } from '../strategies/strategy.js';
import type { Attempt } from './attempt.js';
import type { Endpoint } from './endpoint.js';
import type { Ping } from './tcp-ping.js';

/** An answer is overdue at twice the time within which nine in ten come. */
const QUANTILE = 0.9;
const QUANTILE_STEP = 0.1;
const MIN_OVERDUE_MS = 20;
const OVERDUE_WITHOUT_HISTORY_MS = 250;
/** How long a ping has been out when the first, second and third other pod is pinged for comparison. */
const CONTROLS_AFTER_MS = [10, 100, 1000];
const MIN_MARGIN_MS = 15;
/** A pod hangs when this many calls, each sent after the one before had waited for this long, get no answer. */
const HUNG_CALLS = 4;
const HUNG_WAIT_MS = 1000;

interface OpenPing {
  readonly sentAt: number;
  readonly cancel: () => void;
  controls: number;
  /** Set once a ping that was sent no earlier has been answered. */
  dueAt: number | undefined;
}

/**
 * Tells a pod that has stopped from a route that is slow, which look alike to the call that waits. A silent pod is
 * pinged, and has stalled if another pod answers a later ping while it does not. The comparison keeps out the caller's
 * own trouble, such as a CPU limit, which delays both. It needs no timer: the waiting calls drive it.
 */
export class StallDetector {
  #endpoints: readonly Endpoint[] = [];
  #usualMs: number | undefined;
  /** When the youngest attempt that any pod has served began. */
  #servedFrom = -Infinity;
  readonly #pings = new Map<Endpoint, OpenPing>();
  #doubted: Endpoint | undefined;

  constructor(
    private readonly ping: Ping,
    private readonly onChange: (endpoint: Endpoint) => void,
  ) {}

  /** Give it none to switch it off. */
  configure(endpoints: readonly Endpoint[]): void {
    this.#endpoints = endpoints;
    for (const endpoint of this.#pings.keys()) if (!endpoints.includes(endpoint)) this.#clear(endpoint);
  }

  /** Steps towards the quantile: up by 9% and down by 1%. */
  observeLatency(elapsedMs: number): void {
    const usual = this.#usualMs ?? elapsedMs;
    const step = QUANTILE_STEP * (elapsedMs > usual ? QUANTILE : QUANTILE - 1);
    this.#usualMs = Math.max(usual * (1 + step), MIN_OVERDUE_MS / 2);
  }

  noteAnswer(endpoint: Endpoint, now: number): void {
    endpoint.heardAt = endpoint.answeredAt = now;
    endpoint.hungCalls = 0;
    if (this.#pings.size > 0) this.#onHeard(endpoint, now);
  }

  noteServed({ endpoint, startedAt }: Attempt): void {
    if (startedAt > endpoint.servedFrom) endpoint.servedFrom = startedAt;
    if (startedAt > this.#servedFrom) this.#servedFrom = startedAt;
  }

  /** Whether an attempt that has run out of time did so because of its pod. One slow request looks the same, a few do not. */
  isPodsTimeout(attempt: Attempt, now: number): boolean {
    this.#countIfHung(attempt, now);
    return attempt.endpoint.stalled || attempt.endpoint.hungCalls >= HUNG_CALLS;
  }

  /** Whether it waits for reasons of its own, as a long poll does: its pod has long since served a later one. */
  isOvertaken(attempt: Attempt, now: number): boolean {
    return attempt.endpoint.servedFrom > attempt.startedAt && this.#isFarOverdue(attempt, now);
  }

  /** Its pod must have been silent for three quarters of its wait, so a long call causes few pings. */
  overdueAt({ endpoint, startedAt }: Attempt): number {
    if (this.#endpoints.length < 2) return Infinity;
    const overdueMs = this.#usualMs === undefined ? OVERDUE_WITHOUT_HISTORY_MS : 2 * this.#usualMs;
    return startedAt + Math.max(overdueMs, 4 * (endpoint.heardAt - startedAt));
  }

  /** Whether the attempt waits because of its pod. If that is not known yet, it takes the next step to find out. */
  examine(attempt: Attempt, now: number): boolean {
    const { endpoint } = attempt;
    if (now < this.overdueAt(attempt) || endpoint.gone) return false;
    if (this.#isFarOverdue(attempt, now)) this.#countIfHung(attempt, now);
    if (endpoint.stalled || endpoint.hungCalls >= HUNG_CALLS) return true;

    const ping = this.#pings.get(endpoint) ?? this.#send(endpoint, now);
    if (ping.dueAt !== undefined) {
      if (now >= ping.dueAt) this.#setStalled(endpoint, true);
    } else if (now - ping.sentAt >= (CONTROLS_AFTER_MS[ping.controls] ?? Infinity)) {
      ping.controls++;
      const others = this.#endpoints.filter((other) => !this.#pings.has(other));
      if (others.length > 0) this.#send(others[randomIndex(others.length)]!, now);
    }
    return endpoint.stalled;
  }

  /**
   * A pod that answers pings may still hang on every call, as with an exhausted pool. The balancer avoids a pod with a
   * waiting call, so it would never find out: the next call that can be backed up is sent there.
   */
  takeDoubted(): Endpoint | undefined {
    const doubted = this.#doubted;
    this.#doubted = undefined;
    return doubted?.hungCalls ? doubted : undefined;
  }

  #isFarOverdue({ startedAt }: Attempt, now: number): boolean {
    return now - startedAt >= Math.max(HUNG_WAIT_MS, 10 * (this.#usualMs ?? 0));
  }

  /** It counts if its pod has answered nothing since it began, while another pod has served a later one. */
  #countIfHung({ endpoint, startedAt }: Attempt, now: number): void {
    if (startedAt < endpoint.hungAt || endpoint.stalled) return;
    if (endpoint.answeredAt >= startedAt || this.#servedFrom <= startedAt) return;
    endpoint.hungAt = now;
    if (++endpoint.hungCalls < HUNG_CALLS) this.#doubted = endpoint;
  }

  #send(endpoint: Endpoint, sentAt: number): OpenPing {
    const cancel = this.ping(endpoint.instance, (isAnswered, now) =>
      isAnswered ? this.#onHeard(endpoint, now) : this.#clear(endpoint),
    );
    const ping = { sentAt, cancel, controls: 0, dueAt: undefined };
    this.#pings.set(endpoint, ping);
    return ping;
  }

  /** An answer to a call ends the pod's ping too, and says as much. */
  #onHeard(endpoint: Endpoint, now: number): void {
    const ping = this.#pings.get(endpoint);
    if (!ping) return;
    endpoint.heardAt = now;
    this.#clear(endpoint);
    const dueAt = now + Math.max(MIN_MARGIN_MS, 2 * (now - ping.sentAt));
    for (const other of this.#pings.values())
      if (other.sentAt <= ping.sentAt) other.dueAt = Math.min(other.dueAt ?? dueAt, dueAt);
  }

  #clear(endpoint: Endpoint): void {
    this.#pings.get(endpoint)?.cancel();
    this.#pings.delete(endpoint);
    this.#setStalled(endpoint, false);
  }

  #setStalled(endpoint: Endpoint, stalled: boolean): void {
    if (endpoint.stalled === stalled) return;
    endpoint.stalled = stalled;
    this.onChange(endpoint);
  }
}
