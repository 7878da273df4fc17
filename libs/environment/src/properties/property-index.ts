import { idOf, parseKey, relaxPath, spell } from './key.js';
import { depthBelow, type Property, type PropertySource } from './property.js';

/** A property in its layer. Of two entries for one key, the higher `rank` wins. */
export interface Entry {
  readonly property: Property;
  readonly source: PropertySource;
  readonly rank: number;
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
  // Filed without dots, since a variable does not show where they are.
  readonly #byLetters = new Map<string, Entry[]>();
  readonly #listsByLetters = new Map<string, Entry[]>();

  constructor(sources: readonly PropertySource[]) {
    for (const [rank, source] of sources.entries()) {
      for (const property of source.properties) this.#add({ property, source, rank });
    }
  }

  /** Every entry that sets the key, the winner first; none if a higher layer replaced the list that it is in. */
  find(key: string): Entry[] {
    const id = idOf(key);
    const entries = this.#setting(id);
    if (!entries[0] || entries[0].rank < this.#listRank(listIdOf(entries[0].property) ?? id)) return [];
    // Two keys of one file may differ only in their dashes or case.
    const { rank } = entries[0];
    const exact = entries.find((entry) => entry.rank === rank && spell(entry.property.path) === spell(parseKey(key)));
    return exact ? [exact, ...entries.filter((entry) => entry !== exact)] : entries;
  }

  #setting(id: string): Entry[] {
    const candidates = this.#byLetters.get(lettersOf(id)) ?? [];
    return candidates.filter(({ property }) => depthBelow(property, id) === property.path.length).reverse();
  }

  /** The highest layer that sets the list `id`, item by item or as one value. */
  #listRank(id: string): number {
    const item = this.#listsByLetters.get(lettersOf(id))?.findLast(({ property }) => depthBelow(property, id) > 0);
    return item ? Math.max(item.rank, this.#setting(id)[0]?.rank ?? -1) : -1;
  }

  #add(entry: Entry): void {
    this.entries.push(entry);
    append(this.#byLetters, lettersOf(entry.property.id), entry);
    const listId = listIdOf(entry.property);
    if (listId !== undefined) append(this.#listsByLetters, lettersOf(listId), entry);
  }
}

function listIdOf({ path, variable }: Property): string | undefined {
  const index = path.findIndex((part) => typeof part === 'number');
  // In a variable a number may as well be a map's key, as in ERRORS_404, so only the first item claims a list.
  if (index <= 0 || (variable !== undefined && path[index] !== 0)) return undefined;
  return relaxPath(path).slice(0, index).join('.');
}

function lettersOf(id: string): string {
  return id.replaceAll('.', '');
}

function append(map: Map<string, Entry[]>, key: string, entry: Entry): void {
  const entries = map.get(key);
  if (entries) entries.push(entry);
  else map.set(key, [entry]);
}
