import type { Exchange } from '../network/exchange.js';

/** The body of a watch: lines of JSON, in order, and in pieces of a set size when a test asks for that. */
export class EventStream {
  readonly #exchange: Exchange;
  readonly #pieceBytes: () => number;
  readonly #queue: Buffer[] = [];
  #ending = false;

  constructor(exchange: Exchange, pieceBytes: () => number) {
    this.#exchange = exchange;
    this.#pieceBytes = pieceBytes;
    exchange.begin(200, { 'content-type': 'application/json' });
    exchange.onClose(() => (this.#queue.length = 0));
  }

  send(line: string): void {
    if (this.#queue.length === 0 && this.#pieceBytes() === Infinity) this.#exchange.write(`${line}\n`);
    else if (this.#queue.push(Buffer.from(`${line}\n`)) === 1) this.#sendPiece();
  }

  end(): void {
    this.#ending = true;
    if (this.#queue.length === 0) this.#exchange.end();
  }

  // One piece for each turn of the event loop, or they would reach the client joined again.
  #sendPiece(): void {
    setImmediate(() => {
      const [line] = this.#queue;
      if (!line) return;
      const size = Math.min(this.#pieceBytes(), line.length);
      this.#exchange.write(line.subarray(0, size));
      if (size < line.length) this.#queue[0] = line.subarray(size);
      else this.#queue.shift();
      if (this.#queue.length > 0) this.#sendPiece();
      else if (this.#ending) this.#exchange.end();
    });
  }
}
