import type { Readable } from 'node:stream';
import { isDate } from 'node:util/types';
import { quote } from 'nest-cloud-kubernetes/core/internal';
import { invalidArgument } from '../errors.js';
import { encodeText } from './path-template.js';

type Visit = (name: string, value: unknown) => void;

/** Past this, a field is taken to hold itself. */
const MAX_DEPTH = 20;

/**
 * The names and values of a query or form, as `qs` reads them back. A list repeats its name, an object's members go
 * in brackets, and `undefined` and `null` are left out.
 */
function forEachField(fields: unknown, argument: string, visit: Visit): void {
  if (typeof fields !== 'object' || fields === null || Array.isArray(fields)) {
    throw invalidArgument(`${argument} must be an object of names and values.`);
  }
  const descend = (name: string, value: unknown, depth: number): void => {
    if (value == null) return;
    if (!isGroup(value)) return visit(name, value);
    if (depth === MAX_DEPTH) throw invalidArgument(`${argument} is nested too deeply. Look for a cycle.`);
    const repeats = Array.isArray(value) && !value.some(isGroup);
    for (const [key, member] of Object.entries(value)) {
      if (/^$|[[\]]/.test(key)) throw invalidArgument(`A nested name in ${argument} is empty or has a bracket.`);
      descend(repeats ? name : `${name}[${key}]`, member, depth + 1);
    }
  };
  const entries = Symbol.iterator in fields ? (fields as Iterable<[string, unknown]>) : Object.entries(fields);
  for (const [name, value] of entries) descend(name, value, 0);
}

/** A list, or an object of data: not a Date, a Map or a Blob. */
function isGroup(value: unknown): value is object {
  if (typeof value !== 'object' || value === null) return false;
  return Array.isArray(value) || (Object.prototype.toString.call(value) === '[object Object]' && !('toJSON' in value));
}

export function textOf(value: unknown, name: string, argument: string): string {
  if (typeof value === 'string') return value;
  if (Number.isFinite(value) || typeof value === 'boolean' || typeof value === 'bigint') return String(value);
  if (isDate(value) && !Number.isNaN(value.getTime())) return value.toISOString();
  throw invalidArgument(`${quote(name)} in ${argument} must be a text, finite number, boolean or date.`);
}

/** A list whose name is in `separators` is joined, as in `ids=1,2`. */
export function urlEncoded(fields: unknown, argument: string, separators?: Readonly<Record<string, string>>): string {
  let encoded = '';
  let previous: string | undefined;
  forEachField(fields, argument, (name, value) => {
    const text = textOf(value, name, argument);
    const separator = separators && Object.hasOwn(separators, name) ? separators[name] : undefined;
    // Some servers split before they decode, and Nest's ParseArrayPipe after.
    if (separator && Array.isArray((fields as Record<string, unknown>)[name]) && text.includes(separator)) {
      throw invalidArgument(`An item of ${quote(name)} in ${argument} holds the list's separator, "${separator}".`);
    }
    if (separator && name === previous) encoded += encodeURI(separator);
    else encoded += `${encoded && '&'}${encodeText(name, argument)}=`;
    encoded += encodeText(text, argument);
    previous = name;
  });
  return encoded;
}

export function multipart(fields: unknown): FormData {
  if (typeof (fields as Partial<Readable> | null)?.pipe === 'function') {
    throw invalidArgument(
      'A multipart body cannot be a stream, as a form of the form-data package is. Use the global FormData, with ' +
        'fs.openAsBlob(path) for a file.',
    );
  }
  const form = new FormData();
  forEachField(fields, 'body', (name, value) => {
    if (value instanceof Blob) form.append(name, value);
    else if (ArrayBuffer.isView(value)) form.append(name, new Blob([value as Uint8Array]), name);
    else form.append(name, textOf(value, name, 'body'));
  });
  return form;
}
