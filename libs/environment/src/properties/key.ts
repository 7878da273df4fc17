/** A key's parts as they were written. A number is a list index. */
export type Path = readonly (string | number)[];

const PART = /\[([^[\]]*)\]|[^.[\]]+/g;
const STRUCTURE = /[.[\]]/;
const INDEX = /^\d{1,9}$/;

/** Splits `a.b[0].c`. Brackets keep a name with dots whole: `labels[app.kubernetes.io/name]`. */
export function parseKey(key: string): Path {
  if (!STRUCTURE.test(key)) return key === '' ? [] : [key];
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
  return String(part).toLowerCase().replace(/[-_]/g, '');
}

export function kebabCase(name: string): string {
  return name.replace(/([a-z\d])([A-Z])/g, '$1-$2').toLowerCase();
}

/** The relaxed parts of a whole key, with `spring` read as `nest`. */
export function relaxPath(path: Path): string[] {
  const parts = path.map(relax);
  if (parts[0] === 'spring' && parts.length > 1) parts[0] = 'nest';
  return parts;
}

/** Equal for all spellings of one key. */
export function idOf(key: string): string {
  return relaxPath(parseKey(key)).join('.');
}
