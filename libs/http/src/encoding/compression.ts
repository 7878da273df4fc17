import { pipeline, type Readable, type Transform } from 'node:stream';
import zlib from 'node:zlib';
import { quote } from 'nest-cloud-kubernetes/core/internal';
import { Unreadable } from './response-body.js';

// Each chunk is a trip to the thread pool, and the default of 16 KB makes 64 of them for a megabyte.
const OPTIONS = { chunkSize: 128 * 1024 };
type Decoder = (options: typeof OPTIONS) => Transform;

const DECODERS = new Map<string, Decoder | undefined>([
  ['gzip', zlib.createGunzip],
  ['x-gzip', zlib.createGunzip],
  ['deflate', zlib.createInflate],
  ['br', zlib.createBrotliDecompress],
  // From Node 22.15.
  ['zstd', (zlib as { createZstdDecompress?: Decoder }).createZstdDecompress],
]);
/** As curl's. Each costs a decoder's memory. */
const MAX_CODINGS = 5;

/** One decoder for each layer of a `Content-Encoding`, the outermost first. */
export function decodersOf(header: string): ((body: Readable) => Readable)[] {
  const codings = header.toLowerCase().match(/[^\s,]+/g) ?? [];
  const decoders = codings.filter((coding) => coding !== 'identity').map((coding) => DECODERS.get(coding));
  if (decoders.length > MAX_CODINGS || decoders.includes(undefined)) {
    throw new Unreadable(`compressed as ${quote(header)}. Ask for gzip, deflate or br in accept-encoding.`);
  }
  return decoders.reverse().map((decoder) => (body) => pipeline(body, decoder!(OPTIONS), () => {}));
}

/** Undoes a `Content-Encoding`. Destroying the result destroys `body`. */
export function decompress(body: Readable, header: string): Readable {
  try {
    return decodersOf(header).reduce((source, decode) => decode(source), body);
  } catch (error) {
    body.destroy();
    throw error;
  }
}
