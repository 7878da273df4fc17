import type { Observable } from 'rxjs';

/** One unbroken time as the leader. */
export interface Term {
  /** Aborted when the work must stop. */
  readonly signal: AbortSignal;
  /** Higher than that of every earlier term. A store that remembers the highest can refuse a former leader's writes. */
  readonly fence: number;
}

export type LeaderTask<T = unknown> = (term: Term) => T | Promise<T>;

/** This process's part in the election. */
export abstract class Leadership {
  /** The name under which this process competes: the pod's, and a random suffix. */
  abstract readonly identity: string;
  /** Consults the clock, so it is false at once after a pause that outlasted the term. */
  abstract readonly isLeader: boolean;
  /** The leader's identity, as far as is known. */
  abstract readonly leaderId: string | undefined;
  /** Each later value of `isLeader`. It completes at shutdown. */
  abstract readonly changes: Observable<boolean>;
  /** Each later value of `leaderId`. */
  abstract readonly leaderChanges: Observable<string | undefined>;

  /**
   * Runs `task` once in each term, and again after a back-off if it throws. The process stays alive for it, also as a
   * follower. The function that is returned ends all that, and resolves when the task has stopped.
   */
  abstract whileLeading(task: LeaderTask): () => Promise<void>;

  /**
   * Runs `task` now if this process leads, and else gives `undefined`. A shutdown waits for it before it releases.
   * Its signal is also aborted once it has returned, so nothing that it started outlives it unguarded.
   */
  abstract ifLeading<T>(task: LeaderTask<T>): Promise<T | undefined>;
}
