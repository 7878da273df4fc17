import { asList, asMap, asText, entry, equal, member, wholeMatcher } from './values.js';

export interface Method {
  readonly arity: readonly number[];
  call(target: unknown, args: readonly unknown[]): unknown;
}

function sizeOf(value: unknown): number {
  return typeof value === 'string' || Array.isArray(value) ? value.length : Object.keys(asMap(value)).length;
}

function contains(target: unknown, wanted: unknown): boolean {
  return typeof target === 'string'
    ? target.includes(asText(wanted))
    : asList(target).some((item) => equal(item, wanted));
}

const plain = (call: (target: unknown) => unknown): Method => ({ arity: [0], call });
const unary = (call: (target: unknown, argument: unknown) => unknown): Method => ({
  arity: [1],
  call: (target, [argument]) => call(target, argument),
});

/** Java's read-only methods of String, List and Map. */
const METHODS = new Map<string, Method>([
  ['size', plain(sizeOf)],
  ['length', plain(sizeOf)],
  ['isEmpty', plain((target) => sizeOf(target) === 0)],
  ['isBlank', plain((target) => asText(target).trim() === '')],
  ['toLowerCase', plain((target) => asText(target).toLowerCase())],
  ['toUpperCase', plain((target) => asText(target).toUpperCase())],
  ['trim', plain((target) => asText(target).trim())],
  ['keySet', plain((target) => Object.keys(asMap(target)))],
  ['values', plain((target) => Object.values(asMap(target)))],
  ['equals', unary(equal)],
  [
    'equalsIgnoreCase',
    unary((target, other) => other !== null && asText(target).toLowerCase() === asText(other).toLowerCase()),
  ],
  ['startsWith', unary((target, start) => asText(target).startsWith(asText(start)))],
  ['endsWith', unary((target, end) => asText(target).endsWith(asText(end)))],
  ['matches', unary((target, pattern) => wholeMatcher(asText(pattern)).test(asText(target)))],
  [
    'indexOf',
    unary((target, part) => (Array.isArray(target) ? target.indexOf(part) : asText(target).indexOf(asText(part)))),
  ],
  ['contains', unary(contains)],
  ['containsKey', unary((target, key) => Object.hasOwn(asMap(target), String(key)))],
  ['containsValue', unary((target, value) => contains(Object.values(asMap(target)), value))],
  ['get', unary(entry)],
  ['getOrDefault', { arity: [2], call: (target, [key, fallback]) => entry(target, key) ?? fallback }],
  [
    'substring',
    { arity: [1, 2], call: (target, [from, to = Infinity]) => asText(target).slice(Number(from), Number(to)) },
  ],
]);

export const METHOD_NAMES: readonly string[] = [...METHODS.keys()];

/** The member that a Java getter such as `getMetadata` reads. */
export function getterTarget(name: string): string | undefined {
  return /^get[A-Z]/.test(name) && name !== 'getClass' && !METHODS.has(name)
    ? name.charAt(3).toLowerCase() + name.slice(4)
    : undefined;
}

export function methodNamed(name: string): Method | undefined {
  const target = getterTarget(name);
  return target === undefined ? METHODS.get(name) : plain((object) => member(object, target));
}
