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
  const text = String(part);
  return UNRELAXED.test(text) ? text.toLowerCase().replace(/[-_]/g, '') : text;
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
  const path = parent.path.concat(parts);
  const names = parent.names.concat(parts.map(relax));
  if (names[0] === 'spring' && names.length > 1) names[0] = 'nest';
  // Joining to the parent's id copies nothing.
  return { path, names, id: parts.length === 1 && names.length > 2 ? `${parent.id}.${names.at(-1)}` : names.join('.') };
}

export function idOf(key: string): string {
  return keyBelow(ROOT_KEY, parseKey(key)).id;
}
