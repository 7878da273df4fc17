import type { PodFault, Request, World } from './world.js';

const NETWORK_MS = 0.3;
const SLOW_FACTOR = 20;

/** Says when, and how, a pod answers. Ask in the order of time. */
export class SimulatedPod {
  readonly #faults: PodFault[];
  readonly #stops: PodFault[];
  /** When each busy worker is free, the soonest first. */
  readonly #freeAt: number[] = [];

  constructor(
    private readonly world: World,
    index: number,
  ) {
    this.#faults = world.faults.filter(({ pod }) => pod === index).sort((a, b) => a.span[0] - b.span[0]);
    this.#stops = this.#faults.filter(({ kind }) => kind === 'frozen' || kind === 'unplugged');
  }

  connect(now: number) {
    const unplugged = this.#faultAt(now, ({ kind }) => kind === 'unplugged');
    return {
      at: (unplugged?.span[1] ?? now) + NETWORK_MS,
      isRefused: Boolean(this.#faultAt(now, ({ kind }) => kind === 'refusing')),
    };
  }

  ping(now: number) {
    return this.#after(now, NETWORK_MS) + NETWORK_MS;
  }

  serve({ ms, status }: Request, now: number) {
    const error = this.#faultAt(now, ({ kind }) => typeof kind === 'number');
    if (error) return { at: this.ping(now), status: error.kind as number };
    if (ms === Infinity) return { at: Infinity, status };
    const hung = this.#faultAt(now, ({ kind }) => kind === 'hung');
    const workMs = this.#faultAt(now, ({ kind }) => kind === 'slow') ? ms * SLOW_FACTOR : ms;
    const freeAt = this.#freeAt;
    const isFull = freeAt.length >= this.world.workers;
    const doneAt = this.#after(Math.max(hung?.span[1] ?? now, isFull ? freeAt.shift()! : 0), workMs);
    if (this.world.workers < Infinity) freeAt.splice(freeAt.findLastIndex((at) => at <= doneAt) + 1, 0, doneAt);
    return { at: doneAt + NETWORK_MS, status };
  }

  #faultAt(now: number, is: (fault: PodFault) => boolean) {
    return this.#faults.find((fault) => fault.span[0] <= now && now < fault.span[1] && is(fault));
  }

  /** The time at which the process has run for `ms`. */
  #after(from: number, ms: number) {
    for (const { span } of this.#stops) {
      if (span[1] <= from) continue;
      if (from + ms <= span[0]) break;
      ms -= Math.max(0, span[0] - from);
      from = span[1];
    }
    return from + ms;
  }
}
