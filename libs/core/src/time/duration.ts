import { NestCloudError } from '../errors.js';

/** A number of milliseconds, or a text such as `'2s'`, `'1h30m'` or `'PT15S'`. */
export type Duration = number | string;

const UNIT_MS = { ns: 1e-6, us: 1e-3, ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const AMOUNT = String.raw`\d{1,15}(?:\.\d{1,9})?`;
const BARE = new RegExp(`^${AMOUNT}$`);
const WITH_UNITS = new RegExp(`^(?:${AMOUNT} ?(?:ns|us|ms|s|m|h|d) ?){1,7}$`);
// ISO 8601 without months and years, whose length varies: an `m` before the `t` is refused.
const ISO = new RegExp(`^p(?=.)(?:${AMOUNT}d)?(?:t(?=.)(?:${AMOUNT}h)?(?:${AMOUNT}m)?(?:${AMOUNT}s)?)?$`);
const PART = new RegExp(`(${AMOUNT}) ?(ns|us|ms|s|m|h|d)`, 'g');

export const DURATION_FORMS = 'milliseconds, or a duration such as 500ms, 2s, 1h30m or PT15S';

/** Milliseconds, or `undefined` for what is no duration. */
export function readDuration(duration: Duration): number | undefined {
  if (typeof duration === 'number') return duration >= 0 && Number.isFinite(duration) ? duration : undefined;
  const text = duration.trim().toLowerCase();
  if (BARE.test(text)) return Number(text);
  if (!WITH_UNITS.test(text) && !ISO.test(text)) return undefined;
  let ms = 0;
  for (const [, amount, unit] of text.matchAll(PART)) ms += Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS];
  return ms;
}

/** Milliseconds. Throws `INVALID_DURATION`. */
export function parseDuration(duration: Duration): number {
  const ms = readDuration(duration);
  if (ms === undefined) throw new NestCloudError('INVALID_DURATION', `Not a duration: write ${DURATION_FORMS}.`);
  return ms;
}
