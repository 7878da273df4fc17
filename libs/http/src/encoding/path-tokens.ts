import { quote } from 'nest-cloud-kubernetes/core/internal';
import { invalidClient } from '../errors.js';

export interface Parameter {
  readonly name: string;
  /** Spans several segments. */
  readonly isWildcard?: boolean;
  /** What stands in its place when it is not given. Unset, it is required. */
  readonly otherwise?: string;
}

/** Text as it is sent, a parameter, or an optional part. */
export type Token = string | Parameter | Token[];

const NAME = String.raw`(?:[$_\p{ID_Start}][$\p{ID_Continue}]*|"[^"]+")`;
// What Express, Fastify and @nestjs/platform-node take between them. `path-to-regexp` knows only Express's part.
const LEXEME = new RegExp(
  [
    String.raw`\\(?<escaped>.)|:(?<colon>:)`,
    String.raw`\/:(?<optional>${NAME})\?$`,
    String.raw`:(?<name>${NAME})(?:\((?:\\.|[^\\()]|\((?:\\.|[^\\()])*\))*\))?(?<verb>:(?!:))?`,
    String.raw`(?:\*(?<wildcard>${NAME})|(?<bare>\*|\(\.\*\)))`,
    String.raw`%[\dA-Fa-f]{2}|.`,
  ].join('|'),
  'gsu',
);

/** Reads a path as a Nest controller would. `PathParams` does the same for the compiler. */
export function tokensOf(template: string): Token[] {
  const refuse = (problem: string): Error =>
    invalidClient(`The path ${quote(template.replace(/\?.*/s, '?'))} ${problem}`);
  if (/\/\.\.?(\/|$)/.test(template)) throw refuse('has a segment "." or "..", which leads to another route.');
  if (/\p{Surrogate}/u.test(template)) throw refuse('is not well-formed Unicode.');
  const open: Token[][] = [[]];
  for (const { 0: lexeme, index, groups = {} } of template.matchAll(LEXEME)) {
    const { escaped, colon, optional, name, verb, wildcard, bare } = groups;
    const tokens = open.at(-1)!;
    const isLast = index + lexeme.length === template.length;
    if (optional) tokens.push(['/', { name: unquoted(optional) }]);
    else if (name) {
      // `/api/v:version` has a parameter and `/items:batch` a custom method. Only the call tells them apart.
      const mayBeText = isLast && /[a-z\d]/i.test(template[index - 1] ?? '') && /^:\w+$/.test(lexeme);
      tokens.push({ name: unquoted(name), otherwise: mayBeText ? lexeme : undefined });
      // No router takes two parameters in a row, so in `/jobs/:id:cancel` the second is text.
      if (verb) addText(tokens, verb);
    } else if (wildcard) tokens.push({ name: unquoted(wildcard), isWildcard: true });
    else if (bare) tokens.push({ name: '*', isWildcard: true, otherwise: isLast ? '' : undefined });
    else if (lexeme === '{') open.push([]);
    else if (lexeme === '}') {
      if (open.length === 1) throw refuse('closes a brace that it has not opened.');
      if (tokens.every((token) => typeof token === 'string')) {
        throw refuse('has braces with no parameter in them. Write a parameter as :id, and leave optional text out.');
      }
      open.pop();
      open.at(-1)!.push(tokens);
    } else if (lexeme === '?' || lexeme === '#') throw refuse('has a query or fragment. Pass a query with the call.');
    else
      addText(
        tokens,
        /^%../.test(lexeme) ? lexeme : encodeURI(escaped ?? colon ?? lexeme).replace(/[?#]/, encodeURIComponent),
      );
  }
  if (open.length > 1) throw refuse('leaves a brace open.');
  return open[0]!;
}

function addText(tokens: Token[], text: string): void {
  const last = tokens.at(-1);
  if (typeof last === 'string') tokens[tokens.length - 1] = last + text;
  else tokens.push(text);
}

function unquoted(name: string): string {
  return name.replace(/^"|"$/g, '');
}
