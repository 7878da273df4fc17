import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { applyDefaults } from './defaults.js';
import type { Kind } from './kinds.js';
import { copyOf, type Manifest } from './manifest.js';

/** One write. A creation has no `before`, and a deletion no `after`. */
export interface Change {
  readonly version: number;
  readonly key: string;
  readonly before: Manifest | undefined;
  readonly after: Manifest | undefined;
}

/** The one counter behind the resource versions of every kind, as etcd's revision is. */
export interface Revision {
  current: number;
}

const MIN_HISTORY = 10_000;

/** The objects of one kind, and their recent history. Stored objects are never changed in place. */
export class Collection {
  readonly listeners = new Set<(change: Change) => void>();
  readonly #objects = new Map<string, Manifest>();
  readonly #revision: Revision;
  #history: Change[] = [];
  #oldestVersion = 0;

  constructor(
    readonly kind: Kind,
    revision: Revision,
  ) {
    this.#revision = revision;
  }

  get version(): number {
    return this.#revision.current;
  }

  /** The oldest version from which a watch or a paged list can go on. */
  get oldestVersion(): number {
    return this.#oldestVersion;
  }

  get(name: string, namespace: string | undefined): Manifest | undefined {
    return this.#objects.get(this.#keyOf(name, namespace));
  }

  /** Creates or replaces. As on the real server, a write that changes nothing makes no new version. */
  put(manifest: Manifest, namespace: string | undefined): Manifest {
    const key = this.#keyOf(manifest.metadata.name, namespace);
    const before = this.#objects.get(key);
    const metadata = {
      ...manifest.metadata,
      namespace: this.kind.namespaced ? namespace : undefined,
      uid: before?.metadata.uid ?? randomUUID(),
      creationTimestamp: before?.metadata.creationTimestamp ?? new Date().toISOString().replace(/\.\d+/, ''),
      resourceVersion: before?.metadata.resourceVersion,
    };
    const after: Manifest = copyOf({ ...manifest, kind: this.kind.kind, apiVersion: this.kind.apiVersion, metadata });
    applyDefaults(after, before, this.version);
    if (before && isDeepStrictEqual(before, after)) return before;
    after.metadata.resourceVersion = String(++this.#revision.current);
    this.#objects.set(key, after);
    this.#record({ version: this.version, key, before, after });
    return after;
  }

  delete(name: string, namespace: string | undefined): Manifest | undefined {
    const key = this.#keyOf(name, namespace);
    const before = this.#objects.get(key);
    if (!before) return undefined;
    this.#objects.delete(key);
    this.#record({ version: ++this.#revision.current, key, before, after: undefined });
    return before;
  }

  changesAfter(version: number): Change[] {
    return this.#history.slice(this.#history.findLastIndex((change) => change.version <= version) + 1);
  }

  /** The matching objects as they were at `version`, with their keys, in key order. */
  select(matches: (object: Manifest) => boolean, version = this.version): [string, Manifest][] {
    const later = this.changesAfter(version);
    const objects = later.length === 0 ? this.#objects : new Map(this.#objects);
    for (const { key, before } of later.reverse()) {
      if (before) objects.set(key, before);
      else objects.delete(key);
    }
    return [...objects].filter(([, object]) => matches(object)).sort(([a], [b]) => (a < b ? -1 : 1));
  }

  compact(): void {
    this.#history = [];
    this.#oldestVersion = this.version;
  }

  #keyOf(name: string, namespace: string | undefined): string {
    return this.kind.namespaced ? `${namespace}/${name}` : name;
  }

  #record(change: Change): void {
    if (this.#history.push(change) > 2 * MIN_HISTORY) {
      this.#oldestVersion = this.#history.splice(0, MIN_HISTORY).at(-1)?.version ?? 0;
    }
    for (const listener of this.listeners) listener(change);
  }
}
