import { NestCloudError } from 'nest-cloud-kubernetes/core/internal';

// Clients and servers of several generations differ in types, so a scalar may come as text or as itself.

export type Fields = Readonly<Record<string, unknown>>;

const MAX_TEXT_LENGTH = 2048;
const WHOLE_NUMBER = /^-?\d{1,16}$/;

export function malformed(message: string): NestCloudError {
  return new NestCloudError('EUREKA_BODY_INVALID', message);
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // The parser's own message quotes the body, which may hold secrets.
    throw malformed('The body is not valid JSON');
  }
}

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isScalar(value: unknown): value is string | number | boolean {
  return typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean';
}

/** An empty XML element arrives as empty text. */
function isUnset(value: unknown): boolean {
  return value == null || (typeof value === 'string' && value.trim() === '');
}

export function fieldsOf(value: unknown, name: string): Fields | undefined {
  if (isUnset(value)) return undefined;
  if (!isFields(value)) throw malformed(`${name} must be an object`);
  return value;
}

/** Old servers write a lone object in place of a list of one. */
export function listOf(value: unknown): readonly unknown[] {
  if (isUnset(value)) return [];
  return Array.isArray(value) ? value : [value];
}

export function textOf(value: unknown, name: string): string | undefined {
  if (isUnset(value)) return undefined;
  if (!isScalar(value)) throw malformed(`${name} must be text`);
  const text = String(value).trim();
  if (text.length > MAX_TEXT_LENGTH) throw malformed(`${name} is longer than ${MAX_TEXT_LENGTH} characters`);
  if (/[\p{Cc}\p{Cs}]/u.test(text)) throw malformed(`${name} holds a control character or broken Unicode`);
  return text;
}

export function integerOf(value: unknown, name: string, max = Number.MAX_SAFE_INTEGER): number | undefined {
  if (isUnset(value)) return undefined;
  const number = typeof value === 'string' && WHOLE_NUMBER.test(value.trim()) ? Number(value) : value;
  if (typeof number !== 'number' || !Number.isSafeInteger(number) || number > max)
    throw malformed(`${name} must be a whole number of at most ${max}`);
  // Eureka reads any negative number as "not set".
  return number < 0 ? undefined : Math.abs(number);
}

export function flagOf(value: unknown, name: string): boolean | undefined {
  const text = textOf(value, name);
  return text === undefined ? undefined : text.toLowerCase() === 'true';
}
