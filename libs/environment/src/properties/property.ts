import { isIndex, type Key, keyBelow, parseKey, type Path, ROOT_KEY, spell } from './key.js';

export interface Property extends Key {
  readonly value: string;
  readonly line?: number | undefined;
  /** A variable's name. Its `_` may stand for a dot or for a dash, so `path` may have more parts than the key. */
  readonly variable?: string;
  /** For a variable that is a key of a source, such as DB_PASSWORD in a Secret: that key, with the source's prefix. */
  readonly written?: Path;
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
  /** Its values are kept out of errors as those of variables are. */
  readonly masked?: boolean | undefined;
  /** It is part of a ConfigMap, a Secret or a mount. */
  readonly isExternal?: boolean;
  /** Its keys are plain ones or an env file's, of which `envFrom` makes variables. */
  readonly isFlat?: boolean | undefined;
  readonly warnings?: readonly string[] | undefined;
  readonly unreadFiles?: readonly UnreadFile[];
}

/** A key that is named like a file of settings, but is one text value because other files stand beside it. */
export interface UnreadFile {
  readonly name: string;
  /** A name under which it would be read. */
  readonly readAs: string;
  /** What it would set, if it may well be meant for this app. */
  readonly properties: readonly Property[];
}

/** The name of the layer that holds the process's variables. */
export const VARIABLES = 'variables';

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

/** A variable that a source holds. */
export function variableKey(variable: string, value: string, line?: number): Property {
  return { ...variableProperty(variable, value), line, written: [variable] };
}

const VARIABLE_NAME = /^(?:[A-Z][A-Z\d]*|[A-Za-z\d]*_\w*)$/;

/** A key of a ConfigMap, a Secret or a mount. One such as DB_PASSWORD binds as that variable would. */
export function plainKey(key: string, value: string, line?: number): Property {
  return VARIABLE_NAME.test(key) ? variableKey(key, value, line) : property(parseKey(key), value, line);
}

/** Under the prefix `db`, `user` is `db.user`, and POOL_SIZE is the variable DB_POOL_SIZE. */
export function prefixed(prefix: Path, each: Property): Property {
  const moved = { ...each, ...property([...prefix, ...each.path], each.value, each.line) };
  if (!each.written) return moved;
  const variable = `${prefix.join('_').replace(/\W/g, '_').toUpperCase()}_${each.variable}`;
  return { ...moved, variable, written: [...prefix, ...each.written] };
}

/** The key as it was written. */
export function nameOf({ written, variable, path }: Property): string {
  return written ? spell(written) : (variable ?? spell(path));
}

/** Whether it is one of the process's own variables, most of which are no settings at all. */
export function isOfProcess({ variable, written }: Property): boolean {
  return variable !== undefined && !written;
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
