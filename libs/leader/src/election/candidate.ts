import { fenceOf, holderOf, type Lease, microTime } from './lease.js';

export interface Timing {
  readonly leaseMs: number;
  readonly renewDeadlineMs: number;
  readonly retryMs: number;
  /** How long to stay out after a missed deadline. */
  readonly restMs: number;
}

/** A write that takes or renews the Lease. */
export interface Claim {
  readonly lease: Lease;
  readonly sentAt: number;
  readonly isRenewal: boolean;
}

/**
 * The rules of the election, with no I/O and no timers. Every `now` is on this process's monotonic clock, and the
 * times in the Lease are never read.
 *
 * A term ends `renewDeadlineMs` after its last accepted write was sent. A rival waits the longer `leaseMs` from when it
 * saw that write, which is later, and its own write builds on that version. So terms cannot overlap.
 */
export class Candidate {
  #lease: Lease | undefined;
  /** When the record that was seen last may be overwritten. Unset until the first look. */
  #freeAt: number | undefined;
  #highestFence = 0;
  #term: { fence: number; endsAt: number; renewAt: number } | undefined;

  constructor(
    readonly identity: string,
    private readonly timing: Timing,
  ) {}

  /** The fencing number of the current term, if this candidate leads. */
  fence(now: number): number | undefined {
    return this.#term && now < this.#term.endsAt ? this.#term.fence : undefined;
  }

  leaderId(now: number): string | undefined {
    if (this.fence(now) !== undefined) return this.identity;
    const holder = holderOf(this.#lease);
    return holder !== this.identity && now < (this.#freeAt ?? 0) ? holder : undefined;
  }

  /** When the term ends unless it is renewed. */
  get deadline(): number | undefined {
    return this.#term?.endsAt;
  }

  /** When the next claim is due. Unset until the Lease has been looked at. */
  dueAt(now: number): number | undefined {
    if (!this.#term || this.#freeAt === undefined) return this.#freeAt;
    const { renewAt, endsAt } = this.#term;
    return now < endsAt ? renewAt : Math.max(this.#freeAt, endsAt + this.timing.restMs);
  }

  /** The write to send now, if one is due. */
  claim(now: number, date: Date): Claim | undefined {
    if (now < (this.dueAt(now) ?? Infinity)) return undefined;
    const current = this.fence(now);
    const time = microTime(date);
    const spec = {
      ...this.#lease?.spec,
      holderIdentity: this.identity,
      leaseDurationSeconds: Math.ceil(this.timing.leaseMs / 1000),
      acquireTime: (current !== undefined && this.#lease?.spec?.acquireTime) || time,
      renewTime: time,
      // Unlike in client-go, a candidate that follows itself counts as a transition too, so that fences only rise.
      leaseTransitions: (current ?? this.#highestFence + 1) - 1,
    };
    return { lease: { ...this.#lease, spec }, sentAt: now, isRenewal: current !== undefined };
  }

  /** The server has stored a claim. A renewal that is confirmed too late does not bring its term back. */
  accepted({ sentAt, isRenewal }: Claim, stored: Lease, now: number): void {
    const isOvertaken = this.#highestFence > fenceOf(stored);
    if (isOvertaken || (isRenewal && this.fence(now) === undefined)) return this.watched(stored, now);
    const { renewDeadlineMs, retryMs } = this.timing;
    this.#term = { fence: fenceOf(stored), endsAt: sentAt + renewDeadlineMs, renewAt: sentAt + retryMs };
    this.#note(stored, now);
  }

  /** The answer to a read, which is newer than every accepted claim. */
  read(lease: Lease | undefined, now: number): void {
    if (lease && holderOf(lease) !== this.identity) this.#term = undefined;
    this.#note(lease, now);
  }

  /** An event, which may be older than the last accepted claim. */
  watched(lease: Lease | undefined, now: number): void {
    const term = this.#term;
    if (!term || now >= term.endsAt) return this.#note(lease, now);
    if (holderOf(lease) === this.identity) return;
    // Every version from before this term has a lower fence. Of any other event, a renewal will show whether it is news.
    if (fenceOf(lease) >= term.fence) this.read(lease, now);
    else term.renewAt = now;
  }

  #note(lease: Lease | undefined, now: number): void {
    const isChanged = JSON.stringify(lease?.spec) !== JSON.stringify(this.#lease?.spec);
    if (isChanged || this.#freeAt === undefined) this.#freeAt = now + this.#patienceMs(lease);
    this.#lease = lease;
    this.#highestFence = Math.max(this.#highestFence, fenceOf(lease));
  }

  #patienceMs(lease: Lease | undefined): number {
    // The holder of a Lease that was deleted may not know of it yet.
    if (!lease) return this.#lease ? Math.max(this.timing.leaseMs, this.#durationMs(this.#lease)) : 0;
    const holder = holderOf(lease);
    return holder === undefined || holder === this.identity ? 0 : this.#durationMs(lease);
  }

  #durationMs({ spec }: Lease): number {
    return (spec?.leaseDurationSeconds ?? 0) * 1000 || this.timing.leaseMs;
  }
}
