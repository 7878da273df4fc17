import { type ErrorCode, NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import { isIndex, type Path, relax, spell } from '../properties/key.js';
import { append, type Entry } from '../properties/layer.js';
import type { Snapshot } from '../properties/snapshot.js';
import { convert, Unconvertible } from './convert.js';
import type { Cursor } from './cursor.js';
import type { Field, Shape } from './shape.js';

export interface Problem {
  readonly path: Path;
  readonly text: string;
  readonly cursor: Cursor;
  readonly code?: ErrorCode;
}

/** A setting that the shape has no place for. */
export interface Stray {
  readonly path: Path;
  readonly cursor: Cursor;
}

/** A value that was bound, and where it came from. */
export interface Leaf {
  readonly path: Path;
  readonly cursor: Cursor;
  readonly shape: Shape;
  readonly text: unknown;
  readonly secret: boolean;
}

// Only a schema that requires itself gets this deep.
const MAX_EMPTY_DEPTH = 16;

/** Builds the input for a schema out of flat text, led by the schema's shape. Cursors always come lowest first. */
export class Binder {
  readonly problems: Problem[] = [];
  readonly leaves: Leaf[] = [];
  /** Module options that were passed on as they are, and so are not ours to freeze. */
  readonly foreign = new Set<unknown>();
  /** Whether a value, such as a union's tag, has decided how others are bound. */
  hasReadTag = false;
  readonly #strays: Stray[] = [];
  readonly #reached = new Set<Entry | undefined>();

  constructor(readonly snapshot: Snapshot) {}

  get unused(): Stray[] {
    // DB_POOL_SIZE is tried as `db.pool.size` and as `db.pool-size`. It is a stray only if neither took it.
    return this.#strays.filter(({ cursor }) => !this.#reached.has(cursor.entry));
  }

  value(shape: Shape, given: readonly Cursor[], path: Path): unknown {
    const hasOptions = given[0] !== undefined && !given[0].entry;
    const cursors = hasOptions ? given.flatMap((cursor) => cursor.unfold(shape)) : given;
    const fitting = cursors.filter((cursor) => this.#fits(cursor, shape, path));
    const usable = shape.open ? withoutLongerVariables(fitting) : fitting;
    const top = usable.at(-1);
    if (!top) {
      this.#refuseMisfit(shape, cursors, path);
      return undefined;
    }
    if (top.next !== undefined) {
      const isList = shape.wants('array') ? isIndex(top.next) : shape.open && typeof top.next === 'number';
      if (isList) return this.#list(shape, top, usable, path);
      const found = this.leaves.length + this.problems.length;
      const group = this.#object(shape, usable, path);
      // DB_TLS_VERSION, meant for some other program, must not switch the optional group `db.tls` on.
      const isUnset =
        found === this.leaves.length + this.problems.length && usable.every((cursor) => cursor.isVariable);
      return isUnset ? undefined : group;
    }
    if (top.entry?.property.isEmptyMap && (shape.open || shape.wants('object')))
      return this.#object(shape, usable, path);
    // `group:` with nothing under it is an empty text, which must not hide the group's keys in other layers.
    const isBlank = top.entry ? top.entry.property.value === '' && !shape.wantsText : top.option === '';
    if (!isBlank || !shape.wants('object') || shape.wants('array')) return this.#scalar(shape, top, usable, path);
    return shape.wants('null') && top.entry ? null : this.#object(shape, usable, path);
  }

  /** A required group of which nothing is set is bound as empty, so that its defaults apply or its keys are asked for. */
  emptyGroup(shape: Shape, path: Path): Record<string, unknown> | undefined {
    const isGroup = shape.wants('object') && !shape.wants('string') && !shape.wants('null');
    return isGroup && path.length < MAX_EMPTY_DEPTH ? this.#object(shape, [], path) : undefined;
  }

  #fits(cursor: Cursor, shape: Shape, path: Path): boolean {
    // DATABASE=x is some other program's variable, not the group `database`.
    if (cursor.next === undefined)
      return !cursor.isVariable || shape.open || shape.wants('string') || !shape.wants('object');
    if (shape.open || shape.wants('object') || (shape.wants('array') && isIndex(cursor.next))) return true;
    this.#strays.push({ path: [...path, ...cursor.rest], cursor });
    return false;
  }

  /** `level` and `level.root` may both be set; but with only the latter, falling back on a default would hide a mistake. */
  #refuseMisfit(shape: Shape, misfits: readonly Cursor[], path: Path): void {
    const cursor = misfits.findLast((misfit) => !misfit.isVariable);
    const text = shape.wants('array')
      ? 'must be a list, not a group of keys'
      : 'must be one value, not a list or a group';
    if (cursor) this.problems.push({ path, cursor, text });
  }

  #scalar(shape: Shape, cursor: Cursor, overridden: readonly Cursor[], path: Path): unknown {
    for (const other of overridden) if (other.isVariable) this.#reached.add(other.entry);
    try {
      const { text, secret } = cursor.entry
        ? this.snapshot.valueOf(cursor.entry)
        : { text: cursor.option, secret: false };
      this.leaves.push({ path, cursor, shape, text, secret });
      if (typeof text !== 'string') this.foreign.add(text);
      const value = typeof text === 'string' ? convert(text, shape) : text;
      if (!(value instanceof Unconvertible)) return value;
      this.problems.push({ path, cursor, text: `must be ${value.wanted}` });
    } catch (error) {
      if (!(error instanceof NestCloudError)) throw error;
      this.problems.push({ path, cursor, text: error.message, code: error.code });
    }
    return undefined;
  }

  #list(shape: Shape, top: Cursor, cursors: readonly Cursor[], path: Path): unknown[] {
    const items = new Map<number, Cursor[]>();
    for (const cursor of cursors) {
      if (cursor.entry?.source === top.entry?.source && isIndex(cursor.next))
        append(items, Number(cursor.next), cursor.advance(1));
    }
    const list: unknown[] = [];
    for (let item; (item = items.get(list.length));)
      list.push(this.value(shape.item(list.length), item, [...path, list.length]));
    if (list.length < items.size) {
      const text = `lacks item [${list.length}]: a list is replaced whole, so give all its items from [0] on in one place`;
      this.problems.push({ path, cursor: top, text });
    }
    return list;
  }

  #object(wide: Shape, cursors: readonly Cursor[], path: Path): Record<string, unknown> {
    const shape = wide.narrowed((field) => this.#textAt(wide, cursors, field));
    const named = new Map<Field, Cursor[]>();
    const enter = (field: Field, below: Cursor): void => append(named, field, below);
    const others = cursors.filter((cursor) => cursor.next !== undefined && !cursor.enterFields(shape, enter));
    const object: Record<string, unknown> = {};
    const set = (name: string, value: unknown): void => {
      if (value !== undefined && name !== '__proto__') object[name] = value;
    };
    for (const [name, below] of this.#mapMembers(shape, others, path))
      set(name, shape.values && this.value(shape.values, below, [...path, name]));
    for (const field of shape.fields.values()) {
      const here = [...path, field.name];
      const given = named.get(field) ?? [];
      if (!field.required && isHollow(field.shape, given)) continue;
      const value = this.value(field.shape, given, here);
      set(field.name, value === undefined && field.required ? this.emptyGroup(field.shape, here) : value);
    }
    return object;
  }

  /** Sorts the keys that no field took by their name in the map; if the shape is no map, they are strays. */
  #mapMembers(shape: Shape, cursors: readonly Cursor[], path: Path): Iterable<[string, Cursor[]]> {
    if (cursors.length === 0) return [];
    const members = new Map<string, Cursor[]>();
    for (const cursor of cursors) {
      if (shape.values) {
        const { name, below } = cursor.enterMap(shape.values);
        // A variable cannot spell a key's case or dashes, so it joins the key that a lower layer wrote.
        const written = cursor.isVariable
          ? [...members.keys()].find((known) => lettersOf(known) === lettersOf(name))
          : undefined;
        append(members, written ?? name, below);
      } else if (shape.strict && !cursor.isVariable) {
        this.problems.push({
          path: [...path, ...cursor.rest],
          cursor,
          text: `is not a key of ${spell(path) || 'this schema'}`,
        });
      } else {
        this.#strays.push({ path: [...path, ...cursor.rest], cursor });
      }
    }
    return members;
  }

  /** What is written for one field, such as a union's tag. */
  #textAt(shape: Shape, cursors: readonly Cursor[], wanted: Field | undefined): string | undefined {
    this.hasReadTag = true;
    let top: Cursor | undefined;
    const enter = (field: Field, below: Cursor): void => {
      if (field === wanted && below.next === undefined) top = below;
    };
    for (const cursor of cursors) cursor.enterFields(shape, enter);
    return top && (top.entry ? this.snapshot.valueOf(top.entry).text.trim() : String(top.option));
  }
}

/** Whether a group that needs values is only named, as Helm renders one that is switched off: `tls: {}` or `tls:`. */
export function isHollow(shape: Shape, cursors: readonly Cursor[]): boolean {
  return (
    cursors.length > 0 &&
    cursors.every(({ next, entry }) => next === undefined && entry?.property.value === '') &&
    !shape.wants('null') &&
    needsValues(shape, 0)
  );
}

function needsValues(shape: Shape, depth: number): boolean {
  if (depth > MAX_EMPTY_DEPTH) return true;
  const isNeeded = ({ required, shape: inner }: Field): boolean =>
    required && (!inner.wants('object') || needsValues(inner, depth + 1));
  return [...shape.fields.values()].some(isNeeded);
}

/** Where no type says what is wanted, DB_URL_FILE must not turn the written value `db.url` into a group. */
function withoutLongerVariables(cursors: Cursor[]): Cursor[] {
  const isWritten = cursors.some(
    ({ next, isVariable, entry }) => next === undefined && !isVariable && entry?.property.value,
  );
  return isWritten
    ? cursors.filter(({ next, isVariable }) => !isVariable || next === undefined || isIndex(next))
    : cursors;
}

function lettersOf(name: string): string {
  return relax(name).replace(/[./]/g, '');
}
