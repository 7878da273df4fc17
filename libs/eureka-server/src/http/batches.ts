import { type Log, messageOf } from 'nest-cloud-kubernetes/core/internal';
import { JSON_FORMAT, TimeSlice } from 'nest-cloud-kubernetes/eureka/internal';
import { type ItemResult, itemsOf, readItem, writeResults } from '../peers/batch-format.js';
import { NODE_HEADER } from '../peers/peer.js';
import type { Commands } from '../registry/commands.js';
import { tooLarge } from '../registry/limits.js';
import type { Exchange } from './exchange.js';
import { statusOf } from './failures.js';

// Eureka's peers send at most 250.
const MAX_ITEMS = 10_000;

/** Takes the batches of peers. */
export class Batches {
  constructor(
    private readonly commands: Commands,
    private readonly nodeId: string,
    private readonly maxBytes: number,
    private readonly log: Log,
  ) {}

  async take(exchange: Exchange): Promise<void> {
    const items = itemsOf(await exchange.read(this.maxBytes, ['json']));
    if (items.length > MAX_ITEMS) throw tooLarge(`A batch may have at most ${MAX_ITEMS} items`);
    const results: ItemResult[] = [];
    const slice = new TimeSlice();
    for (const item of items) {
      if (slice.isSpent) await slice.next();
      results.push(this.#apply(item));
    }
    exchange.send(200, JSON_FORMAT.contentType, writeResults(results), { [NODE_HEADER]: this.nodeId });
  }

  #apply(item: unknown): ItemResult {
    try {
      return this.commands.execute(readItem(item), true);
    } catch (error) {
      this.log.warn(`An item of a peer's batch was refused: ${messageOf(error)}`);
      return { status: statusOf(error) };
    }
  }
}
