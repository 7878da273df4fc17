import { NestCloudError, quote } from 'nest-cloud-kubernetes/core/internal';
import { LIMITS } from './limits.js';

export interface Resolved {
  readonly text: string;
  /** Whether any of it came from a Secret. */
  readonly secret: boolean;
}

export interface PlaceholderScope {
  /** Names the key whose value is being resolved, with its source. */
  readonly subject: string;
  lookUp(name: string, depth: number): Resolved | undefined;
}

/** Replaces `${key}` and `${key:default}`, which nest. `\${` is a literal `${`, and so is one that never closes. */
export function expand(text: string, scope: PlaceholderScope, depth: number): Resolved {
  let result = '';
  let secret = false;
  let at = 0;
  for (let open = text.indexOf('${'); open !== -1; open = text.indexOf('${', at)) {
    if (text[open - 1] === '\\') {
      result += `${text.slice(at, open - 1)}\${`;
      at = open + 2;
      continue;
    }
    const marks = scan(text, open + 2);
    if (!marks) break;
    const name = text.slice(open + 2, marks.colon ?? marks.close);
    const fallback = marks.colon === undefined ? undefined : text.slice(marks.colon + 1, marks.close);
    const value = substitute(name, fallback, scope, depth + 1);
    result += text.slice(at, open) + value.text;
    secret ||= value.secret;
    at = marks.close + 1;
    if (result.length > LIMITS.resolvedLength)
      throw pastLimit(scope, `make more than ${LIMITS.resolvedLength} characters`);
  }
  return { text: result + text.slice(at), secret };
}

function scan(text: string, from: number): { colon: number | undefined; close: number } | undefined {
  let colon: number | undefined;
  for (let i = from, nesting = 0; i < text.length; i++) {
    if (text[i] === '{') nesting++;
    else if (text[i] === '}' && nesting-- === 0) return { colon, close: i };
    else if (text[i] === ':' && nesting === 0) colon ??= i;
  }
  return undefined;
}

function substitute(written: string, fallback: string | undefined, scope: PlaceholderScope, depth: number): Resolved {
  if (depth > LIMITS.placeholderDepth) throw pastLimit(scope, `nest more than ${LIMITS.placeholderDepth} deep`);
  const name = expand(written, scope, depth);
  const value =
    scope.lookUp(name.text.trim(), depth) ?? (fallback === undefined ? undefined : expand(fallback, scope, depth));
  if (value) return { text: value.text, secret: value.secret || name.secret };
  // The name is given as it is written, since a Secret or a variable may have gone into it.
  throw new NestCloudError(
    'PLACEHOLDER_UNRESOLVED',
    `${scope.subject} refers to ${quote(written)}, which is not set. ` +
      'Set it, give a default as in ${name:default}, or write \\${ for a literal ${.',
  );
}

function pastLimit(scope: PlaceholderScope, what: string): NestCloudError {
  return new NestCloudError(
    'CONFIG_LIMIT',
    `The placeholders of ${scope.subject} ${what}. Write the value more directly.`,
  );
}
