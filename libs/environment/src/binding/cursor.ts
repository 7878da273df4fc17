import { isIndex, type Path, relax } from '../properties/key.js';
import type { Entry } from '../properties/property-index.js';
import type { Shape } from './shape.js';

/** A property or a module option on its way down a shape: `rest` is what is left of its key. */
export interface Cursor {
  readonly rest: Path;
  /** Absent for a module option. */
  readonly entry?: Entry;
  readonly option?: unknown;
}

export function rankOf(cursor: Cursor): number {
  return cursor.entry?.rank ?? -1;
}

export function isVariable(cursor: Cursor): boolean {
  return cursor.entry?.property.variable !== undefined;
}

export function advance(cursor: Cursor, parts: number): Cursor {
  return { entry: cursor.entry, option: cursor.option, rest: cursor.rest.slice(parts) };
}

/** Each way to read the start of the cursor's key as one name, shortest first, relaxed. */
export function leadingNames(cursor: Cursor): string[] {
  const separator = isVariable(cursor) ? '' : '.';
  let name = '';
  return cursor.rest.map((part, i) => (name = i === 0 ? relax(part) : name + separator + relax(part)));
}

/**
 * Splits off a map's key, which may span several parts: `labels.app.kubernetes.io/name`, `INSTANCES_MY_SERVICE_0`.
 * It ends where what the values want begins.
 */
export function splitMapKey(cursor: Cursor, values: Shape): { key: string; below: Cursor } {
  const { rest } = cursor;
  const begins = (at: number): boolean =>
    (values.wants('array') && isIndex(rest[at])) ||
    leadingNames(advance(cursor, at)).some((name) => values.fields.has(name));
  const holdsMore = values.wants('array') || values.wants('object') || values.open;
  let length = holdsMore ? rest.findIndex((_, at) => at > 0 && begins(at)) : -1;
  if (length === -1) length = values.wants('object') || values.open ? 1 : rest.length;
  // Scalars take Spring's dots from a variable. What holds more is mostly keyed by a service, whose name has dashes.
  const separator = isVariable(cursor) && holdsMore ? '-' : '.';
  return { key: rest.slice(0, length).join(separator), below: advance(cursor, length) };
}

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  // Not compared with Object.prototype, of which jest has more than one.
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** A module option that is a list or a group, as one cursor for each member, if the shape wants it so. */
export function unfold(cursor: Cursor, shape: Shape): Cursor[] {
  const { option } = cursor;
  if (cursor.rest.length > 0) return [cursor];
  if (Array.isArray(option) && option.length > 0 && shape.wants('array')) {
    return option.map((item: unknown, i) => ({ rest: [i], option: item }));
  }
  if (!isPlainObject(option) || !shape.wants('object')) return [cursor];
  const members = Object.entries(option).filter(([, member]) => member !== undefined);
  // The empty text keeps a group without members present.
  return [{ rest: [], option: '' }, ...members.map(([name, member]) => ({ rest: [name], option: member }))];
}
