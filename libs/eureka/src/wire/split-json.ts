import { TimeSlice } from 'nest-cloud-kubernetes/core/internal';
import { parseJson } from './fields.js';

const [QUOTE, BACKSLASH, OPEN, CLOSE] = Buffer.from('"\\{}');
const BYTES_BETWEEN_LOOKS_AT_THE_CLOCK = 32_768;

/**
 * Parses a large document without holding the thread or the whole tree: each object that lies `depth` objects deep is
 * parsed by itself and handed to `read`. In the outline that remains, `{ part: i }` stands for `parts[i]`.
 */
export async function splitJson<T>(
  json: Buffer,
  depth: number,
  read: (value: unknown) => T,
): Promise<{ outline: unknown; parts: T[] }> {
  const scanner = new ObjectScanner(json, depth);
  const slice = new TimeSlice();
  const parts: T[] = [];
  let outline = '';
  let copiedTo = 0;
  while (!scanner.isDone) {
    for (const [start, end] of scanner.scan(BYTES_BETWEEN_LOOKS_AT_THE_CLOCK)) {
      outline += `${json.toString('utf8', copiedTo, start)}{"part":${parts.length}}`;
      parts.push(read(parseJson(json.toString('utf8', start, end))));
      copiedTo = end;
    }
    if (slice.isSpent) await slice.next();
  }
  return { outline: parseJson(outline + json.toString('utf8', copiedTo)), parts };
}

/** Only counts braces outside strings. Whether the text is JSON is for `JSON.parse` to say. */
class ObjectScanner {
  #at = 0;
  #depth = 0;
  #start = 0;
  #inString = false;

  constructor(
    private readonly json: Buffer,
    private readonly wantedDepth: number,
  ) {}

  get isDone(): boolean {
    return this.#at >= this.json.length;
  }

  /** The objects that end within the next `length` bytes. */
  scan(length: number): [start: number, end: number][] {
    const found: [number, number][] = [];
    const end = Math.min(this.json.length, this.#at + length);
    while (this.#at < end) {
      const byte = this.json[this.#at++];
      if (byte === QUOTE) this.#inString = !this.#inString;
      else if (this.#inString) this.#at += byte === BACKSLASH ? 1 : 0;
      else if (byte === OPEN && ++this.#depth === this.wantedDepth) this.#start = this.#at - 1;
      else if (byte === CLOSE && this.#depth-- === this.wantedDepth) found.push([this.#start, this.#at]);
    }
    return found;
  }
}
