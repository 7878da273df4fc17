import { isDate, isMap, isSet } from 'node:util/types';
import { parse, stringify } from 'lossless-json';
import { invalidArgument } from '../errors.js';

/** Digits that may be a whole number beyond 2^53. Microsecond timestamps and fractions are common, and are not. */
const MAY_BE_UNSAFE = /\d{16}(?<![\d."]\d{16})(?:\d|(?<=9\d{15}))/;
const WHOLE = /^-?\d+$/;

export function isWholeNumber(value: unknown): value is number | string {
  return typeof value === 'string' ? WHOLE.test(value) : Number.isSafeInteger(value);
}

export function isUnsafeDigits(value: unknown): boolean {
  return typeof value === 'string' && WHOLE.test(value) && !Number.isSafeInteger(Number(value));
}

/** As `JSON.parse`, except that a whole number beyond 2^53 is its digits, as text. */
export function parseJson(text: string): unknown {
  if (!MAY_BE_UNSAFE.test(text)) return JSON.parse(text);
  return parse(text, null, {
    parseNumber: (digits) => (isUnsafeDigits(digits) ? digits : Number(digits)),
    onDuplicateKey: ({ newValue }) => newValue,
  });
}

export function writeJson(body: unknown): string {
  const json = attempt(JSON.stringify, body) ?? attempt(stringify, body);
  if (json === undefined) throw invalidArgument('body cannot be written as JSON. Look for a cycle or a function.');
  if ((json.includes('null') || json.includes('{}')) && isLossy(body)) {
    throw invalidArgument(
      'body holds what JSON would turn into null or {}: NaN, Infinity, an invalid Date, a Map, a Set, a Blob or a ' +
        'promise. Convert it first.',
    );
  }
  return json;
}

/** The native one is faster, and throws at a bigint. */
function attempt(write: (value: unknown) => string | undefined, body: unknown): string | undefined {
  try {
    return write(body);
  } catch {
    return undefined;
  }
}

function isLossy(value: unknown): boolean {
  if (typeof value === 'number') return !Number.isFinite(value);
  if (typeof value !== 'object' || value === null) return false;
  if (Array.isArray(value)) return value.some(isLossy);
  if ('toJSON' in value) return isDate(value) && Number.isNaN(value.getTime());
  if (Symbol.toStringTag in value && (isMap(value) || isSet(value) || value instanceof Blob || 'then' in value))
    return true;
  return Object.values(value).some(isLossy);
}
