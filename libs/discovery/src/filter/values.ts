import { isDeepStrictEqual } from 'node:util';

// How a filter sees a Service's JSON. Only own members are ever read, so no prototype is within reach.

// The API server leaves these out when they are empty.
const MAPS = new Set(['labels', 'annotations', 'selector']);
const LISTS = new Set([
  'ports',
  'externalIPs',
  'clusterIPs',
  'ipFamilies',
  'loadBalancerSourceRanges',
  'ingress',
  'conditions',
  'finalizers',
  'ownerReferences',
]);

export function member(target: unknown, name: string): unknown {
  const value = entry(target, name);
  if (value !== null) return value;
  if (MAPS.has(name)) return {};
  return LISTS.has(name) ? [] : null;
}

export function entry(target: unknown, key: unknown): unknown {
  if (Array.isArray(target)) {
    if (typeof key === 'number' && key in target) return target[key];
    throw new Error(`a list of ${target.length} has no item ${JSON.stringify(key)}`);
  }
  const map = asMap(target);
  return Object.hasOwn(map, String(key)) ? (map[String(key)] ?? null) : null;
}

export function asText(value: unknown): string {
  if (typeof value === 'string') return value;
  throw mismatch(value, 'a text');
}

export function asBoolean(value: unknown): boolean {
  if (typeof value === 'boolean') return value;
  throw mismatch(value, 'true or false');
}

export function asList(value: unknown): readonly unknown[] {
  if (Array.isArray(value)) return value;
  throw mismatch(value, 'a list');
}

export function asMap(value: unknown): Readonly<Record<string, unknown>> {
  if (typeof value === 'object' && value !== null && !Array.isArray(value)) return value as Record<string, unknown>;
  throw mismatch(value, 'a map');
}

export function equal(a: unknown, b: unknown): boolean {
  return a === b || (typeof a === 'object' && isDeepStrictEqual(a, b));
}

/** Negative, zero or positive. As in SpEL, null is below everything. */
export function compare(a: unknown, b: unknown): number {
  if (a === null || b === null) return Number(a !== null) - Number(b !== null);
  if (typeof a === 'number' && typeof b === 'number') return a - b;
  return Number(asText(a) > asText(b)) - Number(asText(a) < asText(b));
}

/** As in Java, a pattern must cover the whole text. */
export function wholeMatcher(pattern: string): RegExp {
  const ignoresCase = pattern.startsWith('(?i)');
  const { source } = new RegExp(ignoresCase ? pattern.slice(4) : pattern);
  // JavaScript would take these of Java's for plain letters.
  if (/(?<!\\)(?:\\\\)*\\[pPQAZzhR]/.test(source)) throw new Error('\\p, \\Q, \\A, \\Z, \\h and \\R are not supported');
  return new RegExp(`^(?:${source})$`, ignoresCase ? 'i' : '');
}

function mismatch(value: unknown, wanted: string): Error {
  const kind =
    value === null ? 'null (use ?. where a value may be absent)' : `a ${Array.isArray(value) ? 'list' : typeof value}`;
  return new Error(`${wanted} was needed, not ${kind}`);
}
