import { NestCloudError, quote } from 'nest-cloud-kubernetes/core/internal';

export type ProfileTest = (active: readonly string[]) => boolean;

export const PROFILE_NAME = /^[\p{L}\p{N}](?:[\p{L}\p{N}_.+@-]*[\p{L}\p{N}])?$/u;
const TOKEN = /[!&|(),]|[^\s!&|(),]+/g;
const MAX_TOKENS = 1000;

/** Names with `!`, `&`, `|` and parentheses. A comma is an "or" between whole expressions. */
export function parseProfileExpression(expression: string): ProfileTest {
  const tokens = expression.match(TOKEN) ?? [];
  let at = 0;
  const refuse = (problem: string): never => {
    throw new NestCloudError('PROFILE_INVALID', `The profile expression ${quote(expression)} ${problem}.`);
  };
  const accept = (token: string): boolean => tokens[at] === token && ++at > 0;

  function operand(): ProfileTest {
    if (accept('!')) {
      const negated = operand();
      return (active) => !negated(active);
    }
    if (accept('(')) {
      const group = chain();
      return accept(')') ? group : refuse('lacks a ")"');
    }
    const name = tokens[at++];
    if (name === undefined) return refuse('ends where a profile name should follow');
    return PROFILE_NAME.test(name)
      ? (active) => active.includes(name)
      : refuse(`has ${quote(name)} where a profile name should be`);
  }

  function chain(): ProfileTest {
    const tests = [operand()];
    const operator = tokens[at] === '&' ? '&' : '|';
    while (accept(operator)) tests.push(operand());
    if (tokens[at] === '&' || tokens[at] === '|') refuse('mixes "&" and "|": add parentheses');
    return (active) => (operator === '&' ? tests.every((test) => test(active)) : tests.some((test) => test(active)));
  }

  if (tokens.length > MAX_TOKENS) refuse(`has more than ${MAX_TOKENS} names and signs`);
  const alternatives = [chain()];
  while (accept(',')) alternatives.push(chain());
  if (at < tokens.length) refuse(`has ${quote(tokens[at] ?? '')} where "&", "|" or its end should be`);
  return (active) => alternatives.some((test) => test(active));
}
