import { keyBelow, parseKey, ROOT_KEY, spell } from './key.js';
import { depthBelow, type Property, type PropertySource } from './property.js';

/** A property in its layer. Of two entries for one key, the higher `rank` wins. */
export interface Entry {
  readonly property: Property;
  readonly source: PropertySource;
  readonly rank: number;
  /** The id of the outermost list that it is in. */
  readonly listId?: string | undefined;
}

export interface Place {
  /** Such as `ConfigMap shop/orders (application.yaml)`, `application.yaml` or `variable SERVER_PORT`. */
  readonly source: string;
  readonly line: number | undefined;
}

export function placeOf({ property, source }: Entry): Place {
  return {
    source: property.variable === undefined ? source.name : `variable ${property.variable}`,
    line: property.line,
  };
}

export function describePlace(entry: Entry): string {
  const { source, line } = placeOf(entry);
  return line === undefined ? source : `${source}, line ${line}`;
}

/** Says which entries stand for a key, under relaxed names and with lists replaced whole. */
export class PropertyIndex {
  /** From lowest to highest. */
  readonly entries: Entry[] = [];
  readonly #written = new Map<string, Entry[]>();
  /** The highest layer that writes items of each list. */
  readonly #listRanks = new Map<string, number>();
  /** The same, counting single values too. Filled on demand. */
  readonly #listOwners = new Map<string, number>();
  // Variables are filed without dots, since they do not show where those are.
  readonly #variables = new Map<string, Entry[]>();
  readonly #variableLists = new Map<string, Entry[]>();

  constructor(sources: readonly PropertySource[]) {
    for (const [rank, source] of sources.entries()) {
      for (const property of source.properties) this.#add({ property, source, rank, listId: listIdOf(property) });
    }
  }

  /** Every entry that sets the key, the winner first; none if a higher layer replaced the list that it is in. */
  find(key: string): Entry[] {
    const { id, path } = keyBelow(ROOT_KEY, parseKey(key));
    const entries = this.#effective(id).toReversed();
    if (entries.length < 2) return entries;
    // Two keys of one file may differ only in their dashes or case.
    const exact = entries.find(
      ({ rank, property }) => rank === entries[0]?.rank && spell(property.path) === spell(path),
    );
    return exact ? [exact, ...entries.filter((entry) => entry !== exact)] : entries;
  }

  /** The entries of both that may differ, less variables, which never change. */
  differencesFrom(other: PropertyIndex): Entry[] {
    const differing: Entry[] = [];
    let shared = 0;
    this.#written.forEach((entries, id) => {
      const twins = other.#written.get(id);
      if (twins) shared++;
      const [only, twin] = entries.length === 1 && twins?.length === 1 ? [entries[0], twins[0]] : [];
      const isSame = only && twin && hasSameText(only, twin) && this.#isReplaced(only) === other.#isReplaced(twin);
      if (!isSame) differing.push(...entries, ...(twins ?? []));
    });
    if (shared < other.#written.size)
      other.#written.forEach((entries, id) => this.#written.has(id) || differing.push(...entries));
    return differing;
  }

  #effective(id: string): readonly Entry[] {
    const entries = this.#setting(id);
    const top = entries.at(-1);
    return top && this.#isReplaced(top, id) ? [] : entries;
  }

  /** Lowest first. */
  #setting(id: string): readonly Entry[] {
    const written = this.#written.get(id) ?? [];
    const variables = this.#variables
      .get(lettersOf(id))
      ?.filter(({ property }) => depthBelow(property, id) === property.path.length);
    return variables ? [...written, ...variables].sort((a, b) => a.rank - b.rank) : written;
  }

  /** Whether a higher layer sets the list that the entry is, or is in: item by item, or as one value. */
  #isReplaced({ property, rank, listId }: Entry, id = property.id): boolean {
    if (listId === undefined) return rank < this.#itemsRank(id);
    let owner = this.#listOwners.get(listId);
    if (owner === undefined)
      this.#listOwners.set(
        listId,
        (owner = Math.max(this.#itemsRank(listId), this.#setting(listId).at(-1)?.rank ?? -1)),
      );
    return rank < owner;
  }

  #itemsRank(id: string): number {
    const variables = this.#variableLists.size > 0 ? this.#variableLists.get(lettersOf(id)) : undefined;
    return Math.max(
      this.#listRanks.get(id) ?? -1,
      variables?.find(({ property }) => depthBelow(property, id) > 0)?.rank ?? -1,
    );
  }

  #add(entry: Entry): void {
    const { property, rank, listId } = entry;
    this.entries.push(entry);
    if (property.variable === undefined) {
      append(this.#written, property.id, entry);
      if (listId !== undefined) this.#listRanks.set(listId, rank);
    } else {
      append(this.#variables, lettersOf(property.id), entry);
      if (listId !== undefined) append(this.#variableLists, lettersOf(listId), entry);
    }
  }
}

/** A placeholder may mean something else in another snapshot. */
function hasSameText({ property: a }: Entry, { property: b }: Entry): boolean {
  return a.value === b.value && !a.value.includes('${');
}

function listIdOf({ path, names, variable }: Property): string | undefined {
  const index = path.findIndex((part) => typeof part === 'number');
  // In a variable a number may as well be a map's key, as in ERRORS_404, so only the first item claims a list.
  if (index <= 0 || (variable !== undefined && path[index] !== 0)) return undefined;
  return names.slice(0, index).join('.');
}

function lettersOf(id: string): string {
  return id.replaceAll('.', '');
}

export function append<K, V>(map: Map<K, V[]>, key: K, entry: V): void {
  const entries = map.get(key);
  if (entries) entries.push(entry);
  else map.set(key, [entry]);
}
