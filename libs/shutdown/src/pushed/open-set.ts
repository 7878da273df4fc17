import type { EventEmitter } from 'node:events';

/** Sockets, sessions or responses, each until it emits `close`. */
export class OpenSet<T extends EventEmitter> implements Iterable<T> {
  readonly #items = new Set<T>();
  /** One listener serves all, so that tracking a request allocates no closure. */
  readonly #remove: (this: T) => void;

  constructor() {
    const items = this.#items;
    this.#remove = function () {
      items.delete(this);
    };
  }

  get size(): number {
    return this.#items.size;
  }

  add(item: T): void {
    this.#items.add(item);
    item.on('close', this.#remove);
  }

  [Symbol.iterator](): Iterator<T> {
    return this.#items.values();
  }
}
