import { DURATION_FORMS, readDuration } from 'nest-cloud-kubernetes/core/internal';
import { relax } from '../properties/key.js';
import { readSize, SIZE_FORMS } from './size.js';
import type { Shape } from './shape.js';

const DECIMAL = /^[-+]?(?:\d+(?:_\d+)*(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$|^0x[\da-f]+$/i;

/** Says what a text would have to be. */
export class Unconvertible {
  constructor(readonly wanted: string) {}
}

export function readBoolean(text: string): boolean | undefined {
  if (/^\s*(true|on|yes|1)\s*$/i.test(text)) return true;
  return /^\s*(false|off|no|0)\s*$/i.test(text) ? false : undefined;
}

export function splitList(text: string): string[] {
  return text
    .split(',')
    .map((item) => item.trim())
    .filter((item) => item !== '');
}

/** The value that `shape` wants of a text; `undefined` for an empty one that should count as unset. */
export function convert(text: string, shape: Shape): unknown {
  if (shape.choices.includes(text)) return text;
  const trimmed = text.trim();
  if (shape.wantsText || (shape.open && !shape.wants('number') && !shape.wants('boolean')))
    return keepText(text, shape);
  if (trimmed === '') return emptyValue(shape);
  const choice = shape.choices.find(
    (candidate) => typeof candidate === 'string' && relax(candidate) === relax(trimmed),
  );
  const value =
    choice ??
    (shape.wants('number') ? readNumber(trimmed, shape.format) : undefined) ??
    (shape.wants('boolean') ? readBoolean(trimmed) : undefined);
  if (value !== undefined) return value;
  if (!shape.wants('array')) return new Unconvertible(describe(shape));
  const items = splitList(text).map((item, i) =>
    shape.item(i).wants('array') ? [item] : convert(item, shape.item(i)),
  );
  const bad = items.find((item) => item instanceof Unconvertible);
  return bad ? new Unconvertible(`a list in which each item is ${bad.wanted}`) : items;
}

/** Where text would do as well, only what spells a number or a boolean exactly becomes one: `007` stays. */
function keepText(text: string, shape: Shape): unknown {
  if (text === '' && shape.wants('null')) return null;
  if (text === '' && shape.format === 'duration') return undefined;
  if (shape.wants('number') && DECIMAL.test(text) && String(Number(text)) === text) return Number(text);
  if (shape.wants('boolean') && (text === 'true' || text === 'false')) return text === 'true';
  return text;
}

function emptyValue(shape: Shape): unknown {
  if (shape.wants('array')) return [];
  return shape.wants('null') ? null : undefined;
}

function readNumber(text: string, format: string | undefined): number | undefined {
  if (format === 'duration') return readDuration(text);
  if (format === 'bytes') return readSize(text);
  const value = DECIMAL.test(text) ? Number(text.replaceAll('_', '')) : NaN;
  // A whole number beyond 2^53 would quietly become another one.
  return Number.isFinite(value) && (Math.abs(value) <= Number.MAX_SAFE_INTEGER || /[.e]/i.test(text))
    ? value
    : undefined;
}

function describe(shape: Shape): string {
  const number = { duration: DURATION_FORMS, bytes: SIZE_FORMS }[shape.format ?? ''] ?? 'a number';
  const forms = [
    shape.choices.some((choice) => typeof choice === 'string') && `one of ${shape.choices.join(', ')}`,
    shape.wants('number') && number,
    shape.wants('boolean') && 'true or false',
    shape.wants('object') && 'a group of keys, not one value',
  ];
  return forms.filter(Boolean).join(', or ') || 'left unset';
}
