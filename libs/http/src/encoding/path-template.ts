import { invalidArgument } from '../errors.js';
import { type Parameter, type Token, tokensOf } from './path-tokens.js';

type Params = Readonly<Record<string, unknown>> | undefined;
export type PathBuilder = (params: Params) => string;

/** Reads a template once, so that a call only joins its parts. */
export function compilePath(template: string): PathBuilder {
  return compile(tokensOf(template), []);
}

/** `outside` are the tokens before an optional part. */
function compile(tokens: readonly Token[], outside: readonly Token[]): PathBuilder {
  const parts = tokens.map((token, i): string | PathBuilder => {
    if (typeof token === 'string') return token;
    const before = [...outside, ...tokens.slice(0, i)];
    return Array.isArray(token) ? optionalPart(token, before) : parameter(token, before);
  });
  return (params) => {
    let path = '';
    for (const part of parts) path += typeof part === 'string' ? part : part(params);
    return path;
  };
}

function optionalPart(tokens: Token[], before: readonly Token[]): PathBuilder {
  const build = compile(tokens, before);
  const names = namesIn(tokens);
  const previous = before.at(-1);
  // In `/a{/:x}{/:y}`, a lone y would arrive as x.
  const [needed] = Array.isArray(previous) && previous[0] === tokens[0] ? namesIn(previous) : [];
  // In `/:file{.:ext}`, the file `a.b` would arrive as `a` with an extension.
  const separator = separatorOf([...before, tokens[0]!]);
  const [neighbour = ''] = separator ? namesIn(previous!) : [];
  return (params) => {
    if (names.every((name) => params?.[name] === undefined)) {
      refuseSeparator(neighbour, params?.[neighbour] ?? '', separator);
      return '';
    }
    if (needed && params?.[needed] === undefined)
      throw invalidArgument(`params.${names[0]} needs params.${needed} too.`);
    return build(params);
  };
}

function namesIn(token: Token): string[] {
  if (typeof token === 'string') return [];
  return Array.isArray(token) ? token.flatMap(namesIn) : [token.name];
}

function parameter({ name, isWildcard, otherwise }: Parameter, before: readonly Token[]): PathBuilder {
  const separator = separatorOf(before);
  return (params) => {
    const value = params?.[name];
    if (value === undefined && otherwise !== undefined) return otherwise;
    const text = isWildcard ? encodeSegments(name, value) : encodeSegment(name, value);
    refuseSeparator(name, value, separator);
    return text;
  };
}

function refuseSeparator(name: string, value: unknown, separator: string | undefined): void {
  if (separator === undefined || !String(value).includes(separator)) return;
  throw invalidArgument(`params.${name} must not hold "${separator}", at which the server splits its segment.`);
}

/** The text since the last parameter, if that is in the same segment: the dash of `/:from-:to`. */
function separatorOf(before: readonly Token[]): string | undefined {
  const [previous, text] = before.slice(-2);
  return typeof previous === 'object' && typeof text === 'string' && !text.includes('/') ? text : undefined;
}

function encodeSegments(name: string, value: unknown): string {
  const segments: unknown[] = typeof value === 'string' ? value.split('/') : [value].flat();
  if (segments.length === 0) throw invalidArgument(`params.${name} must have at least one segment.`);
  return segments.map((segment) => encodeSegment(name, segment)).join('/');
}

function encodeSegment(name: string, value: unknown): string {
  if (typeof value === 'bigint' || Number.isFinite(value)) return encodeURIComponent(value as number);
  if (typeof value !== 'string') throw invalidArgument(`params.${name} must be a text or a finite number.`);
  // Servers and proxies resolve these, even percent-encoded, and the call would reach another route.
  if (value === '' || value === '.' || value === '..') {
    throw invalidArgument(`params.${name} must not be empty, "." or "..".`);
  }
  return encodeText(value, `params.${name}`);
}

export function encodeText(text: string, argument: string): string {
  try {
    return encodeURIComponent(text);
  } catch {
    throw invalidArgument(`${argument} is not well-formed Unicode.`);
  }
}
