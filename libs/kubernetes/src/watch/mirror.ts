import { type Log, messageOf, NestCloudError, quote } from 'nest-cloud-kubernetes/core/internal';
import type { ApiClient } from '../api/api-client.js';
import { isPassing, KubernetesApiError } from '../api/api-error.js';
import type { ApiObject } from '../api/resources.js';
import type { Change, Selection } from './feed.js';
import { listAndWatch } from './list-and-watch.js';

/** What is kept of an object: as little as its user needs. */
export interface Mirrored {
  readonly resourceVersion: string | undefined;
}

/** An addition has no `before`, and a removal no `after`. */
export interface Update<T> {
  readonly before: T | undefined;
  readonly after: T | undefined;
}

export interface MirrorOptions<Raw extends ApiObject, T extends Mirrored> extends Selection {
  /** May throw for a malformed object, which is then skipped. */
  project(object: Raw): T;
  /** Called when items change, and with no updates when only `settled`, `synced` or `error` do. */
  onChange(updates: readonly Update<T>[]): void;
  /** How long passing failures may delay the first list before the mirror counts as settled without it. */
  readonly patienceMs: number;
}

/** A local copy of some objects that follows the API server, and keeps its last good state through any failure. */
export class Mirror<Raw extends ApiObject, T extends Mirrored> {
  /** Whether a whole list has arrived. */
  synced = false;
  /** Whether it has synced, or there is no use in waiting for that any longer. It keeps trying all the same. */
  settled = false;
  /** The current failure. With `synced`, the items are stale. */
  error: NestCloudError | undefined;
  /** When the server was last heard, on the clock of `performance.now()`. */
  lastContact = performance.now();
  /** Resolves when the loop has ended. */
  readonly ended: Promise<void>;
  readonly #stop = new AbortController();
  readonly #patience: NodeJS.Timeout;
  readonly #options: MirrorOptions<Raw, T>;
  readonly #log: Log;
  #items = new Map<string, T>();
  #incoming = new Map<string, T>();

  constructor(api: ApiClient, options: MirrorOptions<Raw, T>, log: Log) {
    this.#options = options;
    this.#log = log;
    // Unlike the loop, this timer keeps the process alive: somebody is waiting for the first answer.
    this.#patience = setTimeout(() => this.#giveUpWaiting(), options.patienceMs);
    this.ended = this.#run(api);
  }

  get selection(): Selection {
    return this.#options;
  }

  get items(): Iterable<T> {
    return this.#items.values();
  }

  close(): void {
    clearTimeout(this.#patience);
    this.#stop.abort();
  }

  async #run(api: ApiClient): Promise<void> {
    for await (const change of listAndWatch(api, this.#options, this.#stop.signal)) {
      if (this.#stop.signal.aborted) return;
      if (change.type !== 'failure' && change.type !== 'relist') this.lastContact = performance.now();
      this.#apply(change);
    }
  }

  #apply(change: Change): void {
    switch (change.type) {
      case 'relist':
        return this.#incoming.clear();
      case 'page':
        for (const object of change.objects) this.#store(object, this.#incoming);
        return;
      case 'listed':
        return this.#swap();
      case 'put':
      case 'remove':
        return this.#update(change.object, change.type === 'remove');
      case 'contact':
        return this.#setError(undefined);
      case 'failure':
        return this.#fail(change.error);
    }
  }

  #store(object: ApiObject, into: Map<string, T>): void {
    const key = this.#keyOf(object);
    let item = this.#items.get(key);
    try {
      if (!object.metadata?.name) throw new Error('it has no name');
      if (!item || item.resourceVersion !== object.metadata.resourceVersion)
        item = this.#options.project(object as Raw);
    } catch (error) {
      this.#log.warn(
        `Skipped a malformed version of ${this.#options.resource.kind} ${quote(titleOf(object))}: ${messageOf(error)}`,
      );
    }
    if (item) into.set(key, item);
  }

  #update(object: ApiObject, isRemoved: boolean): void {
    const key = this.#keyOf(object);
    const before = this.#items.get(key);
    if (isRemoved) this.#items.delete(key);
    else this.#store(object, this.#items);
    const after = this.#items.get(key);
    if (before !== after) this.#notify([{ before, after }]);
  }

  /** Only the comparison of two whole lists shows what was deleted while no watch was open. */
  #swap(): void {
    const updates: Update<T>[] = [];
    for (const [key, before] of this.#items) if (!this.#incoming.has(key)) updates.push({ before, after: undefined });
    for (const [key, after] of this.#incoming)
      if (this.#items.get(key) !== after) updates.push({ before: this.#items.get(key), after });
    this.#items = this.#incoming;
    this.#incoming = new Map();
    this.synced = this.settled = true;
    this.error = undefined;
    clearTimeout(this.#patience);
    this.#notify(updates);
  }

  #fail(error: NestCloudError): void {
    const isRoutine =
      error instanceof KubernetesApiError &&
      (error.expired || (error.status === 403 && this.#options.expectsForbidden && !this.synced));
    if (!isRoutine) this.#log.warn(error.message);
    if (!isPassing(error)) {
      this.settled = true;
      clearTimeout(this.#patience);
    }
    this.#setError(error);
  }

  #giveUpWaiting(): void {
    this.settled = true;
    this.error ??= new NestCloudError(
      'KUBERNETES_UNREACHABLE',
      `The Kubernetes API server has not listed ${this.#options.resource.plural} within ${this.#options.patienceMs} ms.`,
    );
    this.#notify([]);
  }

  #setError(error: NestCloudError | undefined): void {
    if (error?.message === this.error?.message) return;
    this.error = error;
    this.#notify([]);
  }

  #notify(updates: readonly Update<T>[]): void {
    try {
      this.#options.onChange(updates);
    } catch (error) {
      this.#log.error(`A change of ${this.#options.resource.plural} could not be applied: ${messageOf(error)}`);
    }
  }

  /** Within one namespace the name will do, and thousands of items then share it with their keys. */
  #keyOf(object: ApiObject | null): string {
    return this.#options.namespace === undefined ? titleOf(object) : (object?.metadata?.name ?? '');
  }
}

function titleOf(object: ApiObject | null): string {
  return `${object?.metadata?.namespace ?? ''}/${object?.metadata?.name ?? ''}`;
}
