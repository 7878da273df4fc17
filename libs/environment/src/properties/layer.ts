import { depthBelow, type Property, type PropertySource } from './property.js';

/** A property in its source. */
export interface Entry {
  readonly property: Property;
  readonly source: PropertySource;
  /** The id of the outermost list that it is in. */
  readonly listId?: string | undefined;
}

const layers = new WeakMap<PropertySource, Layer>();

/** The index of one source. Snapshots share it, so a reload indexes only what was edited. */
export class Layer {
  readonly entries: Entry[] = [];
  readonly withPlaceholders: Entry[] = [];
  // Variables are filed without dots, since they do not show where those are.
  readonly #variables = new Map<string, Entry[]>();
  readonly #variableLists = new Map<string, Entry[]>();
  readonly #roots = new Set<string | undefined>();
  readonly #written = new Map<string, Entry[]>();
  readonly #lists = new Map<string, Entry[]>();
  #byLetters: Map<string, Entry> | undefined;

  static of(source: PropertySource): Layer {
    const layer = layers.get(source) ?? new Layer(source);
    layers.set(source, layer);
    return layer;
  }

  private constructor(readonly source: PropertySource) {
    for (const property of source.properties) this.#add({ property, source, listId: listIdOf(property) });
  }

  /** The entries that set the key, the winner last. */
  setting(id: string): readonly Entry[] {
    const written = this.#written.get(id) ?? [];
    if (this.#variables.size === 0) return written;
    const variables = this.#variables.get(lettersOf(id)) ?? [];
    return [...written, ...variables.filter(({ property }) => depthBelow(property, id) === property.path.length)];
  }

  /** The entries that set items of the list. */
  itemsOf(id: string): readonly Entry[] {
    const written = this.#lists.get(id) ?? [];
    if (this.#variableLists.size === 0) return written;
    const variables = this.#variableLists.get(lettersOf(id)) ?? [];
    return [...written, ...variables.filter(({ property }) => depthBelow(property, id) > 0)];
  }

  /** Whether anything at or below the key can be here. It spares a small prefix the search of a large source. */
  mayHold(id: string): boolean {
    return id === '' || this.#variables.size > 0 || this.#roots.has(id.split('.', 1)[0]);
  }

  /** An entry that a schema could take for the same key: DB_ADMIN_PASSWORD for `db.admin-password`. */
  namesakeOf({ id }: Property): Entry | undefined {
    this.#byLetters ??= new Map(this.entries.map((entry) => [lettersOf(entry.property.id), entry]));
    return this.#byLetters.get(lettersOf(id));
  }

  /** The entries of either that the other lacks or gives another text. */
  differencesFrom(other: Layer): Entry[] {
    const [ours, theirs] = [this.entries, other.entries];
    // Most edits are in one place, and what stands before and after it needs no look-up.
    const shortest = Math.min(ours.length, theirs.length);
    let head = 0;
    while (head < shortest && isSame(ours[head], theirs[head])) head++;
    let tail = 0;
    while (head + tail < shortest && isSame(ours.at(-1 - tail), theirs.at(-1 - tail))) tail++;
    const differing = (entries: Entry[], counterpart: Layer): Entry[] =>
      entries.slice(head, entries.length - tail).filter((entry) => {
        const twins = counterpart.setting(entry.property.id);
        return twins.length !== 1 || !isSame(entry, twins[0]);
      });
    return [...differing(ours, other), ...differing(theirs, this)];
  }

  #add(entry: Entry): void {
    const { property, listId } = entry;
    this.entries.push(entry);
    if (!this.source.literal && property.value.includes('${')) this.withPlaceholders.push(entry);
    if (property.variable === undefined) {
      append(this.#written, property.id, entry);
      this.#roots.add(property.names[0]?.includes('.') ? property.id.split('.', 1)[0] : property.names[0]);
      if (listId !== undefined) append(this.#lists, listId, entry);
    } else {
      append(this.#variables, lettersOf(property.id), entry);
      if (listId !== undefined) append(this.#variableLists, lettersOf(listId), entry);
    }
  }
}

function isSame(one: Entry | undefined, other: Entry | undefined): boolean {
  if (!one || !other) return false;
  const [a, b] = [one.property, other.property];
  return (
    a.value === b.value &&
    a.variable === b.variable &&
    a.isEmptyMap === b.isEmptyMap &&
    a.path.length === b.path.length &&
    a.path.every((part, i) => part === b.path[i])
  );
}

function listIdOf({ path, names, variable }: Property): string | undefined {
  const index = path.findIndex((part) => typeof part === 'number');
  // In a variable a number may as well be a map's key, as in ERRORS_404, so only the first item claims a list.
  if (index <= 0 || (variable !== undefined && path[index] !== 0)) return undefined;
  return names.slice(0, index).join('.');
}

export function lettersOf(id: string): string {
  return id.replaceAll('.', '');
}

export function append<K, V>(map: Map<K, V[]>, key: K, entry: V): void {
  const entries = map.get(key);
  if (entries) entries.push(entry);
  else map.set(key, [entry]);
}
