import { isDeepStrictEqual } from 'node:util';
import type { StandardSchemaV1 } from '@standard-schema/spec';
import { idOf } from '../properties/key.js';
import { depthBelow } from '../properties/property.js';
import type { Snapshot } from '../properties/snapshot.js';
import { Binder, isHollow, type Leaf, type Stray } from './binder.js';
import { configError } from './config-error.js';
import { Cursor, isPlainObject } from './cursor.js';
import { type Attempt, inferShape } from './infer-shape.js';
import type { Shape } from './shape.js';
import { declaredShape, validate } from './validate.js';

export interface Bindable<T> {
  readonly prefix: string;
  readonly schema: StandardSchemaV1<unknown, T>;
}

export interface Bound<T> {
  readonly value: T;
  /** What the schema was given. */
  readonly input: unknown;
  readonly shape: Shape;
  /** Of the last full binding: their keys hold, but their texts and lines may be out of date. */
  readonly leaves: readonly Leaf[];
  /** Whether another text for a key changes nothing but that key's place in `input`. */
  readonly isPatchable: boolean;
  readonly unused: readonly Stray[];
}

/**
 * Binds the keys under a prefix, with `options` below every layer. Throws an error that lists each bad key. The
 * value of `previous` is kept if its input has not changed.
 */
export function bind<T>(
  snapshot: Snapshot,
  { prefix, schema }: Bindable<T>,
  options?: unknown,
  previous?: Bound<T>,
): Bound<T> {
  const cursors = cursorsUnder(snapshot, prefix, options);
  const attempt = (shape: Shape, binder = new Binder(snapshot)): Attempt => {
    const value = isHollow(shape, cursors) ? undefined : binder.value(shape, cursors, []);
    const input =
      value === undefined && validate(schema, undefined, prefix).issues ? binder.emptyGroup(shape, []) : value;
    return { input, problems: binder.problems };
  };
  const binder = new Binder(snapshot);
  const shape = declaredShape(schema) ?? inferShape((trial) => validate(schema, trial, prefix).issues ?? [], attempt);
  const { input } = attempt(shape, binder);
  const isPatchable = declaredShape(schema) !== undefined && !binder.hasReadTag && options === undefined;
  const found = { input, shape, isPatchable, leaves: binder.leaves, unused: binder.unused };
  const isSound = binder.problems.length === 0;
  if (isSound && previous && isDeepStrictEqual(previous.input, input)) return { ...found, value: previous.value };

  const result = validate(schema, input, prefix);
  if (result.issues || !isSound) throw configError(prefix, binder, result.issues ?? []);
  return { ...found, value: freeze(result.value, binder.foreign) };
}

function cursorsUnder(snapshot: Snapshot, prefix: string, options: unknown): Cursor[] {
  const id = idOf(prefix);
  const cursors: Cursor[] = options === undefined ? [] : [Cursor.ofOption(options)];
  for (const layer of snapshot.layers) {
    for (const entry of layer.mayHold(id) ? layer.entries : []) {
      const depth = depthBelow(entry.property, id);
      if (depth >= 0) cursors.push(new Cursor(entry.property, depth, entry));
    }
  }
  return cursors;
}

export function freeze<T>(value: T, foreign?: ReadonlySet<unknown>): T {
  if ((Array.isArray(value) || isPlainObject(value)) && !foreign?.has(value) && !Object.isFrozen(value)) {
    for (const member of Object.values(Object.freeze(value))) freeze(member, foreign);
  }
  return value;
}
