import { keyOf } from 'nest-cloud-kubernetes/eureka/internal';
import type { Command } from '../registry/commands.js';

/**
 * What one peer has yet to be told, in order. A command replaces an earlier one of its kind for the same instance.
 * Heartbeats wait apart, so that they can neither delay changes nor crowd them out.
 */
export class ReplicationQueue {
  dropped = 0;
  readonly #changes = new Map<string, Command>();
  readonly #heartbeats = new Map<string, Command>();

  constructor(private readonly capacity: number) {}

  get size(): number {
    return this.#changes.size + this.#heartbeats.size;
  }

  add(command: Command): void {
    const [queue, key] = this.#placeOf(command);
    queue.delete(key);
    // The record is read when it is sent, so that the peer gets the latest.
    queue.set(key, { ...command, instance: undefined });
    if (queue.size <= this.capacity) return;
    const [oldest = key] = queue.keys();
    queue.delete(oldest);
    this.dropped++;
  }

  /** They stay in the queue until `settle`, so a failed batch needs no putting back. */
  *waiting(): Generator<Command> {
    yield* this.#changes.values();
    yield* this.#heartbeats.values();
  }

  settle(command: Command): void {
    const [queue, key] = this.#placeOf(command);
    if (queue.get(key) === command) queue.delete(key);
  }

  #placeOf({ action, app, id }: Command): [Map<string, Command>, string] {
    return action === 'Heartbeat'
      ? [this.#heartbeats, keyOf(app, id)]
      : [this.#changes, keyOf(app, id) + `\n${action}`];
  }
}
