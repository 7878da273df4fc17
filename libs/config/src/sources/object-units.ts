import type { SourceUnit } from 'nest-cloud-kubernetes/environment/internal';
import { type DataObject, keySetOf, missingSource } from './data-object.js';
import type { AppIdentity } from './file-keys.js';
import { KeyLayers } from './key-layers.js';
import type { PlannedSource } from './plan.js';

// Long enough for `kubectl replace --force`, or for Helm and Argo CD, to create an immutable object again.
const RECREATION_MS = 60_000;

interface Known {
  object: DataObject;
  readonly layers: KeyLayers;
  /** Runs from its deletion until its values go. */
  expiry?: NodeJS.Timeout | undefined;
}

export interface ObjectListener {
  onChange(): void;
  onRefusal(object: DataObject, reason: string): void;
}

/** The objects of one planned source, each a unit that is accepted or refused by itself. */
export class ObjectUnits {
  readonly #known = new Map<string, Known>();

  constructor(
    private readonly plan: PlannedSource,
    private readonly app: AppIdentity,
    private readonly listener: ObjectListener,
  ) {}

  /** Whether the values of a deleted object are being kept. */
  get awaitsRecreation(): boolean {
    return [...this.#known.values()].some(({ expiry }) => expiry);
  }

  /** A unit's id is its object's name. */
  of(objects: readonly DataObject[]): SourceUnit[] {
    const isMissing = objects.length === 0 && this.plan.need === 'required';
    if (!isMissing) this.#update(objects);
    const missing = (): never => {
      throw missingSource(this.plan);
    };
    if (isMissing && this.#known.size === 0) return [{ id: '', layers: missing }];
    return [...this.#known.values()]
      .sort((a, b) => (a.object.name < b.object.name ? -1 : 1))
      .map(({ object, layers }) => ({
        id: object.name,
        begin: () => layers.begin(keySetOf(this.plan, object)),
        layers: isMissing ? missing : () => layers.of(keySetOf(this.plan, object)),
        onRefusal: (reason) => this.listener.onRefusal(object, reason),
      }));
  }

  close(): void {
    for (const { expiry } of this.#known.values()) clearTimeout(expiry);
  }

  #update(objects: readonly DataObject[]): void {
    const present = new Set(objects.map(({ name }) => name));
    for (const [name, known] of this.#known) {
      if (present.has(name)) continue;
      // A label is taken off to be rid of the values, and an object that can be edited need not be replaced.
      if (this.plan.name === undefined && !known.object.immutable) this.#known.delete(name);
      else known.expiry ??= setTimeout(() => this.#expire(name), RECREATION_MS).unref();
    }
    for (const object of objects) {
      const known = this.#known.get(object.name);
      clearTimeout(known?.expiry);
      this.#known.set(object.name, { object, layers: known?.layers ?? new KeyLayers(this.app) });
    }
  }

  #expire(name: string): void {
    this.#known.delete(name);
    this.listener.onChange();
  }
}
