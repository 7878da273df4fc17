import { isIndex, type Key, keyBelow, type Path, ROOT_KEY } from '../properties/key.js';
import type { Entry } from '../properties/layer.js';
import type { Field, Shape } from './shape.js';

/** A property or a module option on its way down a shape. */
export class Cursor {
  constructor(
    private readonly key: Key,
    /** How many parts of the key are behind it. */
    private readonly depth: number,
    /** Absent for a module option. */
    readonly entry: Entry | undefined,
    readonly option?: unknown,
  ) {}

  static ofOption(option: unknown, ...path: Path): Cursor {
    return new Cursor(keyBelow(ROOT_KEY, path), 0, undefined, option);
  }

  /** The next part of the key, if it has not ended. */
  get next(): string | number | undefined {
    return this.key.path[this.depth];
  }

  get rest(): Path {
    return this.key.path.slice(this.depth);
  }

  get isVariable(): boolean {
    return this.entry?.property.variable !== undefined;
  }

  advance(parts: number): Cursor {
    return new Cursor(this.key, this.depth + parts, this.entry, this.option);
  }

  /**
   * Offers each field of `shape` that the next parts spell, and says whether there was one. A variable may spell
   * several: POOL_SIZE is both `pool.size` and `poolSize`.
   */
  enterFields(shape: Shape, enter?: (field: Field, below: Cursor) => void): boolean {
    const { names } = this.key;
    const separator = this.isVariable ? '' : '.';
    const end = this.isVariable || shape.hasDottedFields ? names.length : Math.min(this.depth + 1, names.length);
    let found = false;
    for (let at = this.depth, name = ''; at < end; at++) {
      name += (at > this.depth ? separator : '') + names[at];
      const field = shape.fields.get(name);
      if (field) enter?.(field, this.advance(at + 1 - this.depth));
      found ||= field !== undefined;
    }
    return found;
  }

  /**
   * Splits off a map's key, which may span several parts: `labels.app.kubernetes.io/name`, `INSTANCES_MY_SERVICE_0`.
   * It ends where what the values want begins.
   */
  enterMap(values: Shape): { name: string; below: Cursor } {
    const holdsKeys = values.wants('object') || values.open;
    const holdsMore = holdsKeys || values.wants('array');
    const beginsValue = (at: Cursor): boolean => (values.wants('array') && isIndex(at.next)) || at.enterFields(values);
    let below = this.advance(1);
    while (below.next !== undefined && !(holdsMore && beginsValue(below))) below = below.advance(1);
    if (below.next === undefined && holdsKeys) below = this.advance(1);
    // Under the prefix `tenants`, the key ACME_CORP of a ConfigMap is the map's key as it stands.
    const written = this.entry?.property.written;
    if (written?.length === this.depth + 1 && below.next === undefined) return { name: String(written.at(-1)), below };
    if (below.depth === this.depth + 1) return { name: String(this.next), below };
    // Scalars take Spring's dots from a variable. What holds more is mostly keyed by a service, whose name has dashes.
    return { name: this.key.path.slice(this.depth, below.depth).join(this.isVariable && holdsMore ? '-' : '.'), below };
  }

  /** A module option that is a list or a group, as one cursor for each member, if the shape wants it so. */
  unfold(shape: Shape): Cursor[] {
    const { option } = this;
    if (this.next !== undefined) return [this];
    if (Array.isArray(option) && option.length > 0 && shape.wants('array')) {
      return option.map((item: unknown, i) => Cursor.ofOption(item, i));
    }
    if (!isPlainObject(option) || !shape.wants('object')) return [this];
    const members = Object.entries(option).filter(([, member]) => member !== undefined);
    // The empty text keeps a group without members present.
    return [Cursor.ofOption(''), ...members.map(([name, member]) => Cursor.ofOption(member, name))];
  }
}

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  // Not compared with Object.prototype, of which jest has more than one.
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}
