import { randomBytes, randomInt, randomUUID } from 'node:crypto';

const RANGE = /^random\.(?:int|long)[([]\s*(?:(-?\d{1,14})\s*,\s*)?(-?\d{1,14})\s*[)\]]$/;

/** Spring's `${random.*}`. A draw is kept for the life of the process, so that a reload does not change it. */
export class RandomValues {
  readonly #drawn = new Map<string, string>();

  /** `place` tells one use of a placeholder from another. */
  get(name: string, place: string): string | undefined {
    const value = this.#drawn.get(`${place} ${name}`) ?? draw(name);
    if (value !== undefined) this.#drawn.set(`${place} ${name}`, value);
    return value;
  }
}

function draw(name: string): string | undefined {
  if (name === 'random.uuid') return randomUUID();
  if (name === 'random.value') return randomBytes(16).toString('hex');
  if (name === 'random.int') return String(randomBytes(4).readInt32BE());
  if (name === 'random.long') return String(randomBytes(8).readBigInt64BE());
  const [, from = 0, below = 0] = RANGE.exec(name) ?? [];
  return Number(from) < Number(below) ? String(randomInt(Number(from), Number(below))) : undefined;
}
