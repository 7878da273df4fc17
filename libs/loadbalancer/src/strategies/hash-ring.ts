// Positions stay below 2^30, where V8 keeps integers unboxed.
const RING_BITS = 30;
const RING_MASK = 2 ** RING_BITS - 1;
// Together these keep the largest share about a tenth above the mean.
const POINTS_PER_NAME = 8;
const PROBES_PER_KEY = 16;
const NONE = -1;

/**
 * Multi-probe consistent hashing. Each name has a few points on a ring, a key probes several places, and the point that
 * follows any probe most closely wins. That is as even as a plain ring with hundreds of points for each name, and cheap
 * enough to rebuild at each step of a rollout. The points are chained in buckets, so nothing is sorted or searched.
 */
export class HashRing {
  readonly #names: readonly string[];
  readonly #positions: Int32Array;
  readonly #firstInBucket: Int32Array;
  readonly #nextInBucket: Int32Array;
  readonly #bucketBits: number;

  /** `names` must not be empty. Their order makes no difference. */
  constructor(names: readonly string[]) {
    const points = names.length * POINTS_PER_NAME;
    const indexBits = Math.ceil(Math.log2(points));
    this.#names = names;
    this.#positions = new Int32Array(points);
    this.#nextInBucket = new Int32Array(points);
    this.#firstInBucket = new Int32Array(2 ** indexBits).fill(NONE);
    this.#bucketBits = RING_BITS - indexBits;
    names.forEach((name, owner) => {
      const seed = hash(name);
      for (let i = 0; i < POINTS_PER_NAME; i++) this.#place(owner * POINTS_PER_NAME + i, positionOf(seed, i));
    });
  }

  /** The index of the name that `key` belongs to. */
  ownerOf(key: string): number {
    // Inverted, or a key that equals a name would land on that name's own points.
    const seed = ~hash(key);
    const width = 1 << this.#bucketBits;
    let winner = NONE;
    let shortest = Infinity;
    for (let i = 0; i < PROBES_PER_KEY; i++) {
      const probe = positionOf(seed, i);
      // From the probe's own bucket onwards, for as long as a bucket begins near enough to hold a better point.
      for (let start = probe - (probe % width); start - probe <= shortest; start += width) {
        let point = this.#firstInBucket[(start & RING_MASK) >> this.#bucketBits]!;
        for (; point !== NONE; point = this.#nextInBucket[point]!) {
          const distance = (this.#positions[point]! - probe) & RING_MASK;
          const owner = Math.floor(point / POINTS_PER_NAME);
          if (distance > shortest || (distance === shortest && this.#names[owner]! >= this.#names[winner]!)) continue;
          shortest = distance;
          winner = owner;
        }
      }
    }
    return winner;
  }

  #place(point: number, position: number): void {
    const bucket = position >> this.#bucketBits;
    this.#positions[point] = position;
    this.#nextInBucket[point] = this.#firstInBucket[bucket]!;
    this.#firstInBucket[bucket] = point;
  }
}

/** The `nth` of a seed's positions. The step is 2^32 over the golden ratio, as in SplitMix. */
function positionOf(seed: number, nth: number): number {
  return scramble((seed + Math.imul(nth, 0x9e3779b9)) | 0) & RING_MASK;
}

/** FNV-1a. */
function hash(text: string): number {
  let sum = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) sum = Math.imul(sum ^ text.charCodeAt(i), 0x01000193);
  return scramble(sum);
}

/** MurmurHash3's last step, after which each bit depends on all. */
function scramble(value: number): number {
  let bits = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return bits ^ (bits >>> 16);
}
