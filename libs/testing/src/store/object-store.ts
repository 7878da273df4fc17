import { Collection, type Revision } from './collection.js';
import { type Kind, KINDS } from './kinds.js';

export class ObjectStore {
  readonly #revision: Revision = { current: 1 };
  readonly #collections = new Map(KINDS.map((kind) => [kind, new Collection(kind, this.#revision)]));

  of(kind: Kind): Collection {
    return this.#collections.get(kind) as Collection;
  }

  /** Forgets all history, so that every version that a client has seen so far is too old. */
  compact(): void {
    this.#revision.current++;
    for (const collection of this.#collections.values()) collection.compact();
  }
}
