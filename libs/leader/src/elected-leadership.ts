import { type Log, quote } from 'nest-cloud-kubernetes/core/internal';
import { guarded } from 'nest-cloud-kubernetes/runtime/internal';
import { type Observable, Subject } from 'rxjs';
import type { Election } from './election/election.js';
import { Leadership, type LeaderTask } from './leadership.js';
import { LeaderWork } from './work/leader-work.js';

export interface Candidacy {
  readonly identity: string;
  /** `namespace/name`. */
  readonly lease: string;
  readonly stopTimeoutMs: number;
}

/** Joins an election to the work that depends on it. */
export class ElectedLeadership extends Leadership {
  readonly identity: string;
  readonly changes: Observable<boolean>;
  readonly leaderChanges: Observable<string | undefined>;
  /** How many terms this process has begun. */
  terms = 0;
  readonly #changes = new Subject<boolean>();
  readonly #leaderChanges = new Subject<string | undefined>();
  readonly #work: LeaderWork;
  #fence: number | undefined;
  #leaderId: string | undefined;
  #isStopping = false;
  #stopped: Promise<void> | undefined;

  constructor(
    readonly candidacy: Candidacy,
    readonly election: Election,
    private readonly log: Log,
  ) {
    super();
    this.identity = candidacy.identity;
    this.changes = guarded(this.#changes, log);
    this.leaderChanges = guarded(this.#leaderChanges, log);
    this.#work = new LeaderWork(() => this.#refresh(), log);
  }

  get isLeader(): boolean {
    this.#refresh();
    return this.#fence !== undefined;
  }

  get leaderId(): string | undefined {
    this.#refresh();
    return this.#leaderId;
  }

  whileLeading(task: LeaderTask): () => Promise<void> {
    return this.#work.addStanding(task);
  }

  ifLeading<T>(task: LeaderTask<T>): Promise<T | undefined> {
    return this.#work.runOnce(task);
  }

  /** Competes once `ready` has resolved. */
  start(ready: Promise<unknown>): void {
    if (this.#isStopping) return;
    this.#work.open();
    void ready.then(() => this.#isStopping || this.election.start(() => this.#refresh()));
  }

  /** Stops the work, and only then releases the Lease, which is renewed meanwhile. */
  stop(): Promise<void> {
    if (!this.#isStopping) {
      this.#isStopping = true;
      this.#stopped = this.#stop();
    }
    return this.#stopped ?? Promise.resolve();
  }

  async #stop(): Promise<void> {
    const { stopTimeoutMs } = this.candidacy;
    this.election.withdraw();
    this.#refresh();
    const hasStopped = await this.#work.close(stopTimeoutMs);
    if (!hasStopped) {
      this.log.warn(
        `The leader's work has not stopped within ${stopTimeoutMs} ms, so the Lease is left to expire. ` +
          'Make the work obey its signal, or raise election.stop-timeout.',
      );
    }
    await this.election.stop({ release: hasStopped });
    this.#changes.complete();
    this.#leaderChanges.complete();
  }

  // Listeners may call back into this, so each step records its change before it tells anyone, and then looks again.
  #refresh(): void {
    if (this.#fence !== undefined && this.#fence !== this.#electedFence()) this.#endTerm();
    const fence = this.#electedFence();
    if (this.#fence === undefined && fence !== undefined) this.#beginTerm(fence);

    const leaderId = this.#isStopping ? undefined : this.election.leaderId;
    if (leaderId === this.#leaderId) return;
    this.#leaderId = leaderId;
    if (leaderId !== undefined && leaderId !== this.identity) this.log.log(`Following ${quote(leaderId)}`);
    this.#leaderChanges.next(leaderId);
  }

  #electedFence(): number | undefined {
    return this.#isStopping ? undefined : this.election.fence;
  }

  #beginTerm(fence: number): void {
    this.#fence = fence;
    this.terms++;
    this.log.log(`Leading ${this.candidacy.lease} as ${this.identity}, with fence ${fence}`);
    process.once('beforeExit', this.#releaseBeforeExit);
    this.#work.beginTerm(fence);
    this.#changes.next(true);
  }

  #endTerm(): void {
    this.#fence = undefined;
    process.off('beforeExit', this.#releaseBeforeExit);
    this.#work.endTerm();
    if (this.#isStopping) this.log.log(`Stepping down from ${this.candidacy.lease}`);
    else this.log.warn(`No longer leading ${this.candidacy.lease}: the Lease was taken, or not renewed in time.`);
    this.#changes.next(false);
  }

  // A Job that runs out of work exits without `app.close()`, and its successor should not wait for the Lease to expire.
  readonly #releaseBeforeExit = (): void => void this.stop();
}
