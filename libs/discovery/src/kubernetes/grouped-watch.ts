import type { NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import type { ApiObject, Mirror, Mirrored, Update } from 'nest-cloud-kubernetes/kubernetes/internal';

export interface Listener {
  changed(): void;
}

export interface View<T> {
  readonly items: Iterable<T>;
  readonly settled: boolean;
  readonly synced: boolean;
  readonly error: NestCloudError | undefined;
}

export interface GroupedWatchOptions<T extends Mirrored> {
  /** Selects the objects of one group, or without a key those of all groups. */
  open(key: string | undefined, onChange: (updates: readonly Update<T>[]) => void): Mirror<ApiObject, T>;
  /** Without it, groups are only ever watched one by one. */
  readonly keyOf?: (item: T) => string;
}

// Services and slices together then stay within five connections of 100 streams.
const MAX_NARROW_WATCHES = 220;
const REVIEW_INTERVAL_MS = 60_000;
const REVIEWS_WITHOUT_LISTING = 10;
const PENDING: View<never> = { items: [], settled: false, synced: false, error: undefined };

/**
 * Follows objects by group, such as the slices of a service. Each group has a narrow watch of its own, so that the
 * rest of the cluster costs nothing. When groups are many, or come and go fast, or all are asked for, one wide watch
 * takes over until that has passed.
 */
export class GroupedWatch<T extends Mirrored> {
  readonly #listeners = new Map<string, Listener[]>();
  readonly #narrow = new Map<string, Mirror<ApiObject, T>>();
  readonly #wideGroups = new Map<string, T[]>();
  #wide: Mirror<ApiObject, T> | undefined;
  #wideState = '';
  #wantsWide = false;
  readonly #awaitingWide: (() => void)[] = [];
  #recentKeys = 0;
  #listingReviews = 0;
  #isReconcileDue = false;
  #reviewer: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(private readonly options: GroupedWatchOptions<T>) {}

  /** Whether a few more groups, which may turn out not to be needed, cannot bring on the wide watch. */
  get hasRoomToSpare(): boolean {
    return this.#demand < MAX_NARROW_WATCHES / 4;
  }

  follow(key: string, listener: Listener): void {
    const others = this.#listeners.get(key);
    this.#listeners.set(key, others ? others.concat(listener) : [listener]);
    if (others) return;
    this.#recentKeys++;
    if (this.options.keyOf && this.#demand > MAX_NARROW_WATCHES) this.#wantsWide = true;
    // At once, or the wide watch's refusal would be this group's first answer.
    if (this.#isWideRefused) this.#reconcile();
    else this.#scheduleReconcile();
  }

  unfollow(key: string, listener: Listener): void {
    const others = this.#listeners.get(key)?.filter((other) => other !== listener) ?? [];
    if (others.length > 0) return void this.#listeners.set(key, others);
    this.#listeners.delete(key);
    this.#narrow.get(key)?.close();
    this.#narrow.delete(key);
  }

  view(key: string): View<T> {
    const narrow = this.#narrow.get(key);
    if (narrow?.synced || !this.#wide || (narrow && !this.#wide.synced)) return narrow ?? PENDING;
    const { settled, synced, error } = this.#wide;
    return { items: this.#wideGroups.get(key) ?? [], settled, synced, error };
  }

  /** All groups, once they are known or cannot be. */
  async viewAll(): Promise<View<T>> {
    this.#wantsWide = true;
    this.#listingReviews = REVIEWS_WITHOUT_LISTING;
    this.#reconcile();
    if (!this.#wide?.settled && !this.#closed) await new Promise<void>((resolve) => this.#awaitingWide.push(resolve));
    return this.#wide ?? PENDING;
  }

  close(): void {
    this.#closed = true;
    clearInterval(this.#reviewer);
    for (const mirror of [...this.#narrow.values(), this.#wide]) mirror?.close();
    for (const resolve of this.#awaitingWide) resolve();
  }

  get #demand(): number {
    return Math.max(this.#recentKeys, this.#listeners.size);
  }

  /** A Role with `resourceNames` allows only narrow watches. */
  get #isWideRefused(): boolean {
    return this.#wide?.synced === false && this.#wide.error?.code === 'KUBERNETES_FORBIDDEN';
  }

  /** Deferred, so that a burst of look-ups is seen whole before any watch is opened for it. */
  #scheduleReconcile(): void {
    if (this.#isReconcileDue) return;
    this.#isReconcileDue = true;
    queueMicrotask(() => this.#reconcile());
  }

  /** The old kind of watch is closed only when the new one has its list. */
  #reconcile(): void {
    this.#isReconcileDue = false;
    if (this.#closed) return;
    this.#reviewer ??= setInterval(() => this.#review(), REVIEW_INTERVAL_MS).unref();
    if (this.#wantsWide) {
      this.#wide ??= this.options.open(undefined, (updates) => this.#onWideChange(updates));
      if (this.#isWideRefused && this.#demand <= MAX_NARROW_WATCHES) this.#openNarrow();
      if (!this.#wide.synced) return;
      for (const mirror of this.#narrow.values()) mirror.close();
      return this.#narrow.clear();
    }
    this.#openNarrow();
    if (this.#wide && [...this.#narrow.values()].every((mirror) => mirror.synced)) {
      this.#wide.close();
      this.#wide = undefined;
      this.#wideState = '';
      this.#wideGroups.clear();
    }
  }

  #openNarrow(): void {
    for (const key of this.#listeners.keys()) {
      if (this.#narrow.has(key)) continue;
      const mirror = this.options.open(key, () => this.#onNarrowChange(key));
      this.#narrow.set(key, mirror);
    }
  }

  #review(): void {
    const isCalm = this.#demand <= MAX_NARROW_WATCHES / 2;
    const isOutage = this.#wide?.error !== undefined && !this.#isWideRefused;
    if (--this.#listingReviews < 0 && isCalm && !isOutage) this.#wantsWide = false;
    this.#recentKeys = 0;
    this.#reconcile();
  }

  #onNarrowChange(key: string): void {
    if (this.#wide) this.#scheduleReconcile();
    this.#tell(key);
  }

  #onWideChange(updates: readonly Update<T>[]): void {
    const keys = new Set<string>();
    for (const { before, after } of updates) {
      if (before) keys.add(this.#regroup(before, (group) => group.filter((item) => item !== before)));
      if (after) keys.add(this.#regroup(after, (group) => group.concat(after)));
    }
    const state = `${this.#wide?.settled} ${this.#wide?.synced} ${this.#wide?.error?.message}`;
    const concernsAll = state !== this.#wideState;
    this.#wideState = state;
    if (concernsAll) this.#reconcile();
    for (const key of concernsAll ? this.#listeners.keys() : keys) this.#tell(key);
    if (this.#wide?.settled) for (const resolve of this.#awaitingWide.splice(0)) resolve();
  }

  #regroup(item: T, edit: (group: T[]) => T[]): string {
    const key = this.options.keyOf?.(item) ?? '';
    const group = edit(this.#wideGroups.get(key) ?? []);
    if (group.length > 0) this.#wideGroups.set(key, group);
    else this.#wideGroups.delete(key);
    return key;
  }

  #tell(key: string): void {
    for (const listener of this.#listeners.get(key) ?? []) listener.changed();
  }
}
