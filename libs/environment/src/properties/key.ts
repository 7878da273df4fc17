/** A key's parts as they were written. A number is a list index. */
export type Path = readonly (string | number)[];

const PART = /\[([^[\]]*)\]|[^.[\]]+/g;
const UNRELAXED = /[^a-z\d]/;
const INDEX = /^\d{1,9}$/;

/** Splits `a.b[0].c`. Brackets keep a name with dots whole: `labels[app.kubernetes.io/name]`. */
export function parseKey(key: string): Path {
  if (!/[.[\]]/.test(key)) return key === '' ? [] : [key];
  if (!key.includes('[') && !key.includes(']')) return key.split('.').filter((part) => part !== '');
  return Array.from(key.matchAll(PART), ([plain, bracketed]) => {
    if (bracketed === undefined) return plain;
    return isIndex(bracketed) ? Number(bracketed) : bracketed;
  });
}

export function isIndex(part: string | number | undefined): boolean {
  return typeof part === 'number' || INDEX.test(part ?? '');
}

/** The key as a user would write it. */
export function spell(path: Path): string {
  return path.map((part, i) => (typeof part === 'number' ? `[${part}]` : i === 0 ? part : `.${part}`)).join('');
}

/** What `first-name`, `firstName` and `FIRST_NAME` have in common. */
export function relax(part: string | number): string {
  if (typeof part === 'number') return String(part);
  return UNRELAXED.test(part) ? part.toLowerCase().replace(/[-_]/g, '') : part;
}

export function kebabCase(name: string): string {
  return name.replace(/([a-z\d])([A-Z])/g, '$1-$2').toLowerCase();
}

/** A key, parsed once. */
export interface Key {
  readonly path: Path;
  /** The relaxed parts of `path`, with `spring` read as `nest`. */
  readonly names: readonly string[];
  /** The names joined by dots: equal for all spellings of one key. */
  readonly id: string;
}

export const ROOT_KEY: Key = { path: [], names: [], id: '' };

/** The key `parts` below `parent`. A tree's keys are made this way, so that a shared part is relaxed only once. */
export function keyBelow(parent: Key, parts: Path): Key {
  const [only] = parts;
  if (only !== undefined && parts.length === 1 && parent.names.length > 1) return childKey(parent, only, relax(only));
  const names = [...parent.names, ...parts.map(relax)];
  if (names[0] === 'spring' && names.length > 1) names[0] = 'nest';
  return { path: [...parent.path, ...parts], names, id: names.join('.') };
}

function childKey(parent: Key, part: string | number, name: string): Key {
  // Joining to the parent's id copies nothing.
  return { path: extended(parent.path, part), names: extended(parent.names, name), id: `${parent.id}.${name}` };
}

/** Faster than `concat` for such short lists, and unlike a spread it reserves no spare room. */
function extended<T>(list: readonly T[], last: T): T[] {
  return list.toSpliced(list.length, 0, last);
}

export function idOf(key: string): string {
  return keyBelow(ROOT_KEY, parseKey(key)).id;
}
