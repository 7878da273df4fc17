/** Something that costs a watch or sockets while it is kept. */
export interface Cached {
  /** In use although nobody asks for it: it has subscribers, work in flight, or state that cannot be had again. */
  readonly busy: boolean;
  /** Stands for a name that turned out not to exist. */
  readonly vacant: boolean;
  close(): void;
}

const SWEEP_INTERVAL_MS = 60_000;
const MAX_IDLE_SWEEPS = 10;
const MAX_VACANT = 16;
/** Fixed addresses stand for every port, so even entries with instances can be made up without end. */
const MAX_ENTRIES = 16_384;
/** How many entries each addition may evict. With one, a cache that a burst took past its limit would stay there. */
const LOOKS_PER_TRIM = 2;

interface Slot<V> {
  readonly value: V;
  idleSweeps: number;
}

/** Keeps what was opened for a name. Names may come from requests, so idle and vacant entries are closed. */
export class IdleCache<V extends Cached> {
  readonly #slots = new Map<string, Slot<V>>();
  readonly #vacant = new Set<string>();
  #sweeper: NodeJS.Timeout | undefined;

  get(key: string): V | undefined {
    const slot = this.#slots.get(key);
    if (slot) slot.idleSweeps = 0;
    return slot?.value;
  }

  add(key: string, value: V): V {
    this.#makeRoom();
    this.#slots.set(key, { value, idleSweeps: 0 });
    this.#sweeper ??= setInterval(() => this.#sweep(), SWEEP_INTERVAL_MS).unref();
    return value;
  }

  /** Call when an entry is found to be vacant: only the latest few such are kept. */
  noteVacant(key: string): void {
    this.#vacant.add(key);
    for (let look = 0; look < LOOKS_PER_TRIM && this.#vacant.size > MAX_VACANT; look++) {
      const [oldest = key] = this.#vacant;
      this.#vacant.delete(oldest);
      const value = this.#slots.get(oldest)?.value;
      if (!value?.vacant) continue;
      // One that is busy now goes to the back, and is looked at again.
      if (value.busy) this.#vacant.add(oldest);
      else this.#evict(oldest, value);
    }
  }

  values(): V[] {
    return Array.from(this.#slots.values(), (slot) => slot.value);
  }

  close(): void {
    clearInterval(this.#sweeper);
    this.#sweeper = undefined;
    for (const [key, { value }] of this.#slots) this.#evict(key, value);
  }

  #makeRoom(): void {
    for (let look = 0; look < LOOKS_PER_TRIM && this.#slots.size >= MAX_ENTRIES; look++) {
      const [key, slot] = this.#slots.entries().next().value!;
      this.#slots.delete(key);
      if (slot.value.busy) this.#slots.set(key, slot);
      else this.#evict(key, slot.value);
    }
  }

  #sweep(): void {
    for (const [key, slot] of this.#slots) {
      if (slot.value.busy) slot.idleSweeps = 0;
      else if (++slot.idleSweeps > (slot.value.vacant ? 1 : MAX_IDLE_SWEEPS)) this.#evict(key, slot.value);
    }
  }

  #evict(key: string, value: V): void {
    this.#slots.delete(key);
    this.#vacant.delete(key);
    value.close();
  }
}
