import type { NestCloudError, ServiceState } from 'nest-cloud-kubernetes/core/internal';
import type { Mirrored } from 'nest-cloud-kubernetes/kubernetes/internal';
import type { GroupedWatch, Listener, View } from './grouped-watch.js';

export interface Followed {
  readonly watch: Pick<GroupedWatch<Mirrored>, 'unfollow'>;
  readonly key: string;
}

/** Stands for the state of a reading that is pending. Nobody is given it. */
export const NOT_YET: ServiceState = { instances: [], stale: false };

/** One computation of a service's state. Whatever it reads is followed from then on, and the rest is let go. */
export class Reading {
  /** Whether something that it needs has no answer yet. */
  pending = false;
  /** Whether something that it needs is out of reach. */
  stale = false;
  /** Set if something that it requires has never been listed. */
  failure: NestCloudError | undefined;
  readonly #read: Followed[] = [];

  constructor(
    private readonly listener: Listener,
    private readonly followed: readonly Followed[],
  ) {}

  /** For what no answer can do without. */
  require<T extends Mirrored>(watch: GroupedWatch<T>, key: string): View<T> {
    const view = this.view(watch, key);
    if (!view.synced) this.failure ??= view.error;
    return view;
  }

  view<T extends Mirrored>(watch: GroupedWatch<T>, key: string): View<T> {
    const isSame = (other: Followed): boolean => other.watch === watch && other.key === key;
    if (!this.#read.some(isSame)) {
      if (!this.followed.some(isSame)) watch.follow(key, this.listener);
      this.#read.push({ watch, key });
    }
    const view = watch.view(key);
    this.pending ||= !view.settled;
    this.stale ||= view.error !== undefined;
    return view;
  }

  /** Gives what is followed now. */
  finish(): readonly Followed[] {
    for (const { watch, key } of this.followed) {
      if (!this.#read.some((other) => other.watch === watch && other.key === key)) watch.unfollow(key, this.listener);
    }
    // A copy has no spare room, and there may be thousands.
    return this.#read.slice();
  }
}
