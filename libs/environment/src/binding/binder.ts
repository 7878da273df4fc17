import { NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import { isIndex, type Path, relax, spell } from '../properties/key.js';
import type { Entry } from '../properties/property-index.js';
import type { Snapshot } from '../properties/snapshot.js';
import { convert, Unconvertible } from './convert.js';
import { advance, type Cursor, isVariable, leadingNames, rankOf, splitMapKey, unfold } from './cursor.js';
import type { Shape } from './shape.js';

export interface Problem {
  readonly path: Path;
  readonly text: string;
  readonly cursor: Cursor;
  readonly code?: string;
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
  readonly text: unknown;
  readonly secret: boolean;
}

/** Builds the input for a schema out of flat text, led by the schema's shape. Cursors always come lowest first. */
export class Binder {
  readonly problems: Problem[] = [];
  readonly leaves: Leaf[] = [];
  /** Module options that were passed on as they are, and so are not ours to freeze. */
  readonly foreign = new Set<unknown>();
  readonly #strays: Stray[] = [];
  readonly #reached = new Set<Entry>();

  constructor(private readonly snapshot: Snapshot) {}

  get unused(): Stray[] {
    // A variable may have gone down several ways, of which one was right.
    return this.#strays.filter(({ cursor }) => !cursor.entry || !this.#reached.has(cursor.entry));
  }

  value(shape: Shape, given: readonly Cursor[], path: Path): unknown {
    const cursors = given.flatMap((cursor) => unfold(cursor, shape));
    const usable = cursors.filter((cursor) => this.#fits(cursor, shape, path));
    const top = usable.at(-1);
    if (!top) {
      this.#refuseMisfit(shape, cursors, path);
      return undefined;
    }
    // `group:` with nothing under it is an empty text, which must not hide the group's keys in other layers.
    const isBlankGroup =
      shape.wants('object') && top.rest.length === 0 && (top.entry?.property.value ?? top.option) === '';
    if (isBlankGroup && (top.option === '' || !shape.wantsText) && !shape.wants('array')) {
      const isNull = shape.wants('null') && top.entry;
      return isNull ? null : this.#object(shape, usable, path);
    }
    if (top.rest.length === 0) return this.#scalar(shape, top, usable, path);
    const isList = shape.wants('array') ? isIndex(top.rest[0]) : shape.open && typeof top.rest[0] === 'number';
    return isList ? this.#list(shape, top, usable, path) : this.#object(shape, usable, path);
  }

  #fits(cursor: Cursor, shape: Shape, path: Path): boolean {
    const { rest } = cursor;
    const isGroup = shape.wants('object') && !shape.wants('string') && !shape.open;
    // DATABASE=x is some other program's variable, not the group `database`.
    if (rest.length === 0) return !(isGroup && isVariable(cursor));
    if (shape.open || shape.wants('object') || (shape.wants('array') && isIndex(rest[0]))) return true;
    this.#strays.push({ path: [...path, ...rest], cursor });
    return false;
  }

  /** `level` and `level.root` may both be set; but with only the latter, falling back on a default would hide a mistake. */
  #refuseMisfit(shape: Shape, misfits: readonly Cursor[], path: Path): void {
    const cursor = misfits.findLast((misfit) => !isVariable(misfit));
    const text = shape.wants('array')
      ? 'must be a list, not a group of keys'
      : 'must be one value, not a list or a group';
    if (cursor) this.problems.push({ path, cursor, text });
  }

  #scalar(shape: Shape, cursor: Cursor, overridden: readonly Cursor[], path: Path): unknown {
    for (const { entry } of overridden) if (entry) this.#reached.add(entry);
    let resolved = { text: cursor.option, secret: false };
    try {
      if (cursor.entry) resolved = this.snapshot.valueOf(cursor.entry);
    } catch (error) {
      if (!(error instanceof NestCloudError)) throw error;
      return void this.problems.push({ path, cursor, text: error.message, code: error.code });
    }
    this.leaves.push({ path, cursor, ...resolved });
    if (typeof resolved.text !== 'string') {
      this.foreign.add(resolved.text);
      return resolved.text;
    }
    const value = convert(resolved.text, shape);
    if (!(value instanceof Unconvertible)) return value;
    return void this.problems.push({ path, cursor, text: `must be ${value.wanted}` });
  }

  #list(shape: Shape, top: Cursor, all: readonly Cursor[], path: Path): unknown[] {
    const cursors = all.filter((cursor) => rankOf(cursor) === rankOf(top));
    const items = new Map<number, Cursor[]>();
    for (const cursor of cursors) if (isIndex(cursor.rest[0])) group(items, Number(cursor.rest[0]), advance(cursor, 1));
    const list: unknown[] = [];
    for (let i = 0; i < items.size; i++) {
      const item = items.get(i);
      if (item) list.push(this.value(shape.item(i), item, [...path, i]));
      else {
        const text = `lacks item [${i}]: a list is replaced whole, so give all its items from [0] on in one place`;
        this.problems.push({ path, cursor: top, text });
        break;
      }
    }
    return list;
  }

  #object(wide: Shape, cursors: readonly Cursor[], path: Path): Record<string, unknown> {
    const shape = wide.narrowed((id) => this.#textAt(cursors, id));
    const named = new Map<string, Cursor[]>();
    const others: Cursor[] = [];
    for (const cursor of cursors) {
      // A variable goes down every way that it can be read: POOL_SIZE to both `pool.size` and `poolSize`.
      const matches = leadingNames(cursor).flatMap((name, i) =>
        shape.fields.has(name) ? [{ name, below: advance(cursor, i + 1) }] : [],
      );
      for (const { name, below } of matches) group(named, name, below);
      if (matches.length === 0 && cursor.rest.length > 0) others.push(cursor);
    }
    const members = this.#otherMembers(shape, others, path);
    for (const [id, field] of shape.fields) {
      const here = [...path, field.name];
      const value = this.value(field.shape, named.get(id) ?? [], here);
      members.push([field.name, value === undefined && field.required ? this.emptyGroup(field.shape, here) : value]);
    }
    return Object.fromEntries(members.filter(([name, value]) => value !== undefined && name !== '__proto__'));
  }

  /** A required group of which nothing is set is bound as empty, so that its defaults apply or its keys are asked for. */
  emptyGroup(shape: Shape, path: Path): Record<string, unknown> | undefined {
    const isGroup = shape.wants('object') && !shape.wants('string') && !shape.wants('null');
    return isGroup && path.length < MAX_EMPTY_DEPTH ? this.#object(shape, [], path) : undefined;
  }

  #otherMembers(shape: Shape, cursors: readonly Cursor[], path: Path): [string, unknown][] {
    const { values } = shape;
    if (!values) {
      for (const cursor of cursors) {
        const here = [...path, ...cursor.rest];
        if (shape.strict && !isVariable(cursor))
          this.problems.push({ path: here, cursor, text: `is not a key of ${spell(path) || 'this schema'}` });
        else this.#strays.push({ path: here, cursor });
      }
      return [];
    }
    const members = new Map<string, Cursor[]>();
    const spellings = new Map<string, string>();
    for (const cursor of cursors) {
      const { key, below } = splitMapKey(cursor, values);
      // A variable cannot spell a key's case or dashes, so it joins the key that a lower layer wrote.
      const letters = relax(key).replace(/[./]/g, '');
      if (!isVariable(cursor)) spellings.set(letters, key);
      group(members, spellings.get(letters) ?? key, below);
    }
    return Array.from(members, ([key, below]) => [key, this.value(values, below, [...path, key])]);
  }

  #textAt(cursors: readonly Cursor[], id: string): string | undefined {
    const cursor = cursors.findLast((candidate) => leadingNames(candidate).at(-1) === id);
    return cursor && (cursor.entry ? this.snapshot.valueOf(cursor.entry).text.trim() : String(cursor.option));
  }
}

// Only a schema that requires itself gets this deep.
const MAX_EMPTY_DEPTH = 16;

function group<K>(groups: Map<K, Cursor[]>, key: K, cursor: Cursor): void {
  const members = groups.get(key);
  if (members) members.push(cursor);
  else groups.set(key, [cursor]);
}
