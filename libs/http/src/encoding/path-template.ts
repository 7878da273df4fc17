import { quote } from 'nest-cloud-kubernetes/core/internal';
import { invalidArgument, invalidClient } from '../errors.js';

const PARAMETER = /^:([A-Za-z_$][\w$]*)$/;
const LITERAL = /^(?:[\w.~!$&'()*+,;=:@-]|%[\da-f]{2})*$/i;

export type PathBuilder = (params: Readonly<Record<string, unknown>> | undefined) => string;

/** Reads a template once, so that a call only joins its parts. A parameter is a whole segment, such as `/:id`. */
export function compilePath(template: string): PathBuilder {
  if (!template.startsWith('/')) throw invalidClient(`The path ${quote(template)} must start with a slash.`);
  const parts: { readonly before: string; readonly name: string }[] = [];
  let literal = '';
  for (const segment of template.slice(1).split('/')) {
    const name = PARAMETER.exec(segment)?.[1];
    if (name !== undefined) parts.push({ before: `${literal}/`, name });
    literal = name === undefined ? `${literal}/${checkLiteral(segment, template)}` : '';
  }
  return (params) => {
    let path = '';
    for (const { before, name } of parts) path += before + encodeSegment(name, params?.[name]);
    return path + literal;
  };
}

function checkLiteral(segment: string, template: string): string {
  if (LITERAL.test(segment) && !segment.startsWith(':') && !isDots(segment)) return segment;
  throw invalidClient(
    `The path ${quote(template.replace(/\?.*/s, '?'))} has a segment that is neither plain URL text nor one whole ` +
      'parameter such as :id. Pass a query with the call, and percent-encode other characters.',
  );
}

function encodeSegment(name: string, value: unknown): string {
  if (typeof value === 'bigint' || Number.isFinite(value)) return encodeURIComponent(value as number);
  if (typeof value !== 'string') throw invalidArgument(`params.${name} must be a text or a finite number.`);
  // Servers and proxies resolve these, even percent-encoded, and the call would reach another route.
  if (value === '' || isDots(value)) throw invalidArgument(`params.${name} must not be empty, "." or "..".`);
  return encodeText(value, `params.${name}`);
}

function isDots(segment: string): boolean {
  return segment === '.' || segment === '..';
}

export function encodeText(text: string, argument: string): string {
  try {
    return encodeURIComponent(text);
  } catch {
    throw invalidArgument(`${argument} is not well-formed Unicode.`);
  }
}
