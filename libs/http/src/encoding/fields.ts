import type { Readable } from 'node:stream';
import { isDate } from 'node:util/types';
import { quote } from 'nest-cloud-kubernetes/core/internal';
import { invalidArgument } from '../errors.js';
import type { RequestHeaders } from '../route-types.js';
import { encodeText } from './path-template.js';

/** The names and values of a query or form. A list repeats its name, and `undefined` and `null` are left out. */
function forEachField(fields: unknown, argument: string, visit: (name: string, value: unknown) => void): void {
  if (typeof fields !== 'object' || fields === null || Array.isArray(fields)) {
    throw invalidArgument(`${argument} must be an object of names and values.`);
  }
  const entries = Symbol.iterator in fields ? (fields as Iterable<[string, unknown]>) : Object.entries(fields);
  for (const [name, given] of entries) {
    for (const value of Array.isArray(given) ? (given as unknown[]) : [given]) if (value != null) visit(name, value);
  }
}

function textOf(value: unknown, name: string, argument: string): string {
  if (typeof value === 'string') return value;
  if (typeof value === 'number' || typeof value === 'boolean' || typeof value === 'bigint') return String(value);
  if (isDate(value) && !Number.isNaN(value.getTime())) return value.toISOString();
  throw invalidArgument(`${quote(name)} in ${argument} must be a text, number, boolean or date, or a list of them.`);
}

export function urlEncoded(fields: unknown, argument: string): string {
  let encoded = '';
  forEachField(fields, argument, (name, value) => {
    const pair = `${encodeText(name, argument)}=${encodeText(textOf(value, name, argument), argument)}`;
    encoded = encoded === '' ? pair : `${encoded}&${pair}`;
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

/** A copy of `base` with `headers` over it, whatever their letter case. `undefined` sets nothing. */
export function withHeaders(
  base: Readonly<Record<string, string | string[]>>,
  headers: RequestHeaders | undefined,
): Record<string, string | string[]> {
  const merged = { ...base };
  if (headers === undefined) return merged;
  const entries = headers instanceof Headers ? [...headers] : Object.entries(headers);
  for (const [name, value] of entries) {
    if (value == null) continue;
    merged[name.toLowerCase()] = Array.isArray(value) ? [...(value as string[])] : textOf(value, name, 'headers');
  }
  return merged;
}
