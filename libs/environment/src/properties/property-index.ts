import { keyBelow, parseKey, ROOT_KEY, spell } from './key.js';
import { append, type Entry, Layer } from './layer.js';
import { isOfProcess, nameOf, type PropertySource } from './property.js';

export interface Place {
  /** Such as `ConfigMap shop/orders (application.yaml)`, `application.yaml` or `variable SERVER_PORT`. */
  readonly source: string;
  readonly line: number | undefined;
}

export function placeOf({ property, source }: Entry): Place {
  return { source: isOfProcess(property) ? `variable ${property.variable}` : source.name, line: property.line };
}

export function describePlace(entry: Entry): string {
  const { source, line } = placeOf(entry);
  return line === undefined ? source : `${source}, line ${line}`;
}

/** Says which entries stand for a key, under relaxed names and with lists replaced whole. */
export class PropertyIndex {
  /** From lowest to highest. */
  readonly layers: readonly Layer[];

  constructor(sources: readonly PropertySource[]) {
    this.layers = sources.map((source) => Layer.of(source));
  }

  /** Every entry that sets the key, the winner first; none if a higher layer replaced the list that it is in. */
  find(key: string): Entry[] {
    const { id, path } = keyBelow(ROOT_KEY, parseKey(key));
    const entries: Entry[] = [];
    for (const layer of this.layers) entries.push(...layer.setting(id));
    const [top, second] = entries.reverse();
    if (!top || this.#isReplaced(top, id)) return [];
    if (second?.source !== top.source) return entries;
    // Two keys of one file may differ only in their dashes or case.
    const exact = entries.find(({ source, property }) => source === top.source && nameOf(property) === spell(path));
    return exact ? [exact, ...entries.filter((entry) => entry !== exact)] : entries;
  }

  /** The entries of both whose keys may have another value now. Layers that both share cost nothing. */
  differencesFrom(other: PropertyIndex): Entry[] {
    const edited = editsBetween(this.layers, other.layers);
    if (edited.length === 0) return [];
    const lists = new Set(edited.map(({ listId, property }) => listId ?? property.id));
    // An item that is set or unset changes what the list's items in other layers count for.
    const inLists = this.layers.flatMap((layer) =>
      [...lists].flatMap((id) => [...layer.itemsOf(id), ...layer.setting(id)]),
    );
    return [...edited, ...inLists, ...this.layers.flatMap((layer) => layer.withPlaceholders)];
  }

  /** Whether a higher layer sets the list that the entry is, or is in: item by item, or as one value. */
  #isReplaced({ source, listId }: Entry, id: string): boolean {
    const owner = this.layers.findLast(
      (layer) =>
        layer.source === source ||
        layer.itemsOf(listId ?? id).length > 0 ||
        (listId !== undefined && layer.setting(listId).length > 0),
    );
    return owner?.source !== source;
  }
}

/** Compares each layer with the earlier one of its name. The documents of one file go by their order. */
function editsBetween(now: readonly Layer[], before: readonly Layer[]): Entry[] {
  const earlier = new Map<string, Layer[]>();
  for (const layer of before) append(earlier, layer.source.name, layer);
  const edited = now.flatMap((layer) => {
    const twin = earlier.get(layer.source.name)?.shift();
    if (twin === layer) return [];
    return twin ? layer.differencesFrom(twin) : layer.entries;
  });
  return [...edited, ...[...earlier.values()].flat().flatMap((layer) => layer.entries)];
}
