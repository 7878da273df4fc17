import { type Log, messageOf, NestCloudError, TimeSlice } from 'nest-cloud-kubernetes/core/internal';
import { JSON_FORMAT } from 'nest-cloud-kubernetes/eureka/internal';
import { type ItemResult, itemsOf, readItem, writeResults } from '../peers/batch-format.js';
import { NODE_HEADER } from '../peers/peer.js';
import type { Commands } from '../registry/commands.js';
import { tooLarge } from '../registry/limits.js';
import type { Exchange } from './exchange.js';
import { statusOf } from './failures.js';

// Eureka's peers send at most 250.
const MAX_ITEMS = 10_000;
/** As many of the largest batches as may be in memory at once. */
const MAX_WAITING = 4;

/** Takes the batches of peers. */
export class Batches {
  #waitingBytes = 0;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly commands: Commands,
    private readonly nodeId: string,
    private readonly maxBytes: number,
    private readonly log: Log,
  ) {}

  async take(exchange: Exchange): Promise<void> {
    const { headers } = exchange.request;
    const bytes = Math.min(
      headers['content-encoding'] ? Infinity : Number(headers['content-length'] ?? Infinity),
      this.maxBytes,
    );
    if (this.#waitingBytes + bytes > MAX_WAITING * this.maxBytes)
      throw new NestCloudError('EUREKA_BUSY', 'The registry is reading other batches. Send this one again');
    this.#waitingBytes += bytes;
    try {
      const parse = await exchange.receive(this.maxBytes, ['json']);
      // One at a time: as bytes a batch lies outside the heap, and parsed it takes several times its size.
      const turn = this.#turn.then(parse).then((body) => this.#applyAll(itemsOf(body), exchange));
      this.#turn = turn.catch(() => {});
      await turn;
    } finally {
      this.#waitingBytes -= bytes;
    }
  }

  async #applyAll(items: readonly unknown[], exchange: Exchange): Promise<void> {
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
