import { isDeepStrictEqual } from 'node:util';
import type { Path } from '../properties/key.js';
import type { Entry } from '../properties/layer.js';
import { nameOf } from '../properties/property.js';
import type { Snapshot } from '../properties/snapshot.js';
import { type Bindable, type Bound, freeze } from './bind.js';
import { convert, Unconvertible } from './convert.js';
import { validate } from './validate.js';

const MAX_PATCHED = 100;

/** The entries of two snapshots that may differ under one prefix. */
export interface Edit {
  readonly before: Snapshot;
  readonly after: Snapshot;
  readonly entries: readonly Entry[];
}

/**
 * Follows an edit that only gives some keys other texts, without building all the input again: among 40,000 keys that
 * takes longer than parsing them. For any other edit, and for one that fails, it gives `undefined` and leaves it to `bind`.
 */
export function patch<T>({ prefix, schema }: Bindable<T>, previous: Bound<T>, edit: Edit): Bound<T> | undefined {
  const texts = previous.isPatchable && edit.entries.length <= MAX_PATCHED ? newTexts(edit) : undefined;
  if (!texts) return undefined;
  if (texts.size === 0) return previous;
  let { input } = previous;
  const unused = new Set(texts.keys());
  for (const { cursor, path, shape } of previous.leaves) {
    const { entry } = cursor;
    const winner = entry && texts.get(entry.property.id);
    if (!winner) continue;
    const value = convert(winner.property.value, shape);
    if (!isSameKey(entry, winner) || value === undefined || value instanceof Unconvertible) return undefined;
    input = replaced(input, path, value);
    unused.delete(winner.property.id);
  }
  if (unused.size > 0) return undefined;
  if (isDeepStrictEqual(input, previous.input)) return previous;
  const result = validate(schema, input, prefix);
  return result.issues ? undefined : { ...previous, input, value: freeze(result.value) };
}

/** The new winner of each key whose text has changed, by its id. */
function newTexts({ before, after, entries }: Edit): Map<string, Entry> | undefined {
  const texts = new Map<string, Entry>();
  for (const { property } of entries) {
    const [was, is] = [before.find(nameOf(property)), after.find(nameOf(property))];
    const [top] = is;
    // `a-b` and `ab` are found as one key, but are two entries of a map.
    const isOneKey = is.every(
      (entry, i) => nameOf(entry.property) === nameOf(property) && entry.source !== is[i + 1]?.source,
    );
    if (!top || !isOneKey || was.length !== is.length) return undefined;
    if (!is.every((entry, i) => isSameKey(entry, was[i]) && isPlain(entry) && isPlain(was[i]))) return undefined;
    if (top.property.value !== was[0]?.property.value) texts.set(top.property.id, top);
  }
  return texts;
}

function isSameKey({ source, property }: Entry, other: Entry | undefined): boolean {
  return source.name === other?.source.name && isDeepStrictEqual(property.path, other.property.path);
}

/** An empty text may stand for a group, and a variable for several keys. */
function isPlain(entry: Entry | undefined): boolean {
  const { value = '', variable } = entry?.property ?? {};
  return value.trim() !== '' && !value.includes('${') && variable === undefined;
}

function replaced(input: unknown, [part, ...rest]: Path, value: unknown): unknown {
  if (part === undefined) return value;
  if (Array.isArray(input)) return input.with(Number(part), replaced(input[Number(part)], rest, value));
  const group = input as Record<string, unknown>;
  return { ...group, [part]: replaced(group[part], rest, value) };
}
