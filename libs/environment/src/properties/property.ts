import { isIndex, type Key, keyBelow, type Path, ROOT_KEY } from './key.js';

export interface Property extends Key {
  readonly value: string;
  readonly line?: number | undefined;
  /** A variable's name. Its `_` may stand for a dot or for a dash, so `path` may have more parts than the key. */
  readonly variable?: string;
  /** Written as `{}`. Its value is the empty text, but it is a group wherever one will do. */
  readonly isEmptyMap?: boolean;
}

/** One layer of the environment: a document, a set of plain keys, the variables or the arguments. */
export interface PropertySource {
  /** Where a user finds it, such as `ConfigMap shop/orders (application.yaml)`. */
  readonly name: string;
  readonly properties: readonly Property[];
  /** Its values, and those made from them, are never shown. */
  readonly secret?: boolean;
  /** Its values hold no placeholders. */
  readonly literal?: boolean;
}

export function property(path: Path, value: string, line?: number): Property {
  return propertyAt(keyBelow(ROOT_KEY, path), value, line);
}

export function propertyAt({ path, names, id }: Key, value: string, line?: number): Property {
  return { path, names, id, value, line };
}

export function variableProperty(variable: string, value: string): Property {
  const words = variable.toLowerCase().match(/[^_.-]+/g) ?? [];
  const path = words.map((word) => (isIndex(word) ? Number(word) : word));
  return { ...property(path, value), variable };
}

/** How many of the property's parts spell the key `id`, or -1 if the property is neither that key nor below it. */
export function depthBelow(property: Property, id: string): number {
  if (id === '') return 0;
  const separator = property.variable === undefined ? '.' : '';
  if (separator && !property.id.startsWith(id)) return -1;
  const parts = property.names;
  let depth = 0;
  for (const wanted of separator ? [id] : id.split('.')) {
    let joined = parts[depth++];
    while (joined !== undefined && joined.length < wanted.length && depth < parts.length)
      joined += separator + parts[depth++];
    if (joined !== wanted) return -1;
  }
  return depth;
}
