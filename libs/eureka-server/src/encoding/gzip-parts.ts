import { constants, crc32, deflateRawSync } from 'node:zlib';

// One gzip member out of parts that were compressed apart, so that a change costs one part. Several members in a row
// would be simpler, but Java's GZIPInputStream may stop after the first when it reads from a socket.

export interface GzipPart {
  readonly deflated: Uint8Array;
  readonly length: number;
  readonly crc: number;
  /** What the CRC of all before this part is multiplied by: x^(8 * length). */
  readonly shift: number;
}

// RFC 1952: the magic number, deflate, no flags, no time, no extras, an unknown system.
const HEADER = Buffer.of(0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff);
const EMPTY_FINAL_BLOCK = Buffer.of(3, 0);
// CRC-32 holds its polynomials with x^0 in the highest bit.
const POLYNOMIAL = 0xedb88320;
const ONE = 0x80000000;

export function gzipPart(bytes: Buffer): GzipPart {
  // A sync flush ends on a byte boundary without a final block. The copy frees the rest of zlib's chunk.
  const deflated = new Uint8Array(deflateRawSync(bytes, { finishFlush: constants.Z_SYNC_FLUSH }));
  return { deflated, length: bytes.length, crc: crc32(bytes), shift: power(ONE >>> 8, bytes.length) };
}

/** The pieces that, one after the other, are the gzip member. */
export function gzipPieces(parts: readonly GzipPart[]): Uint8Array[] {
  let crc = 0;
  let length = 0;
  for (const part of parts) {
    crc = multiply(part.shift, crc) ^ part.crc;
    length += part.length;
  }
  const trailer = Buffer.alloc(8);
  trailer.writeUInt32LE(crc >>> 0);
  trailer.writeUInt32LE(length >>> 0, 4);
  return [HEADER, ...parts.map(({ deflated }) => deflated), EMPTY_FINAL_BLOCK, trailer];
}

function multiply(a: number, b: number): number {
  let product = 0;
  for (let bit = ONE, term = b; bit !== 0; bit >>>= 1) {
    if (a & bit) product ^= term;
    term = term & 1 ? (term >>> 1) ^ POLYNOMIAL : term >>> 1;
  }
  return product;
}

function power(base: number, exponent: number): number {
  let result = ONE;
  for (let rest = exponent, square = base; rest > 0; rest >>>= 1, square = multiply(square, square)) {
    if (rest & 1) result = multiply(result, square);
  }
  return result;
}
