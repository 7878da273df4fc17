import { messageOf, quote } from 'nest-cloud-kubernetes/core/internal';
import { getterTarget, METHOD_NAMES, methodNamed } from './methods.js';
import { filterError, type Token, Tokens } from './tokens.js';
import { asBoolean, asList, asText, compare, entry, equal, member, wholeMatcher } from './values.js';

/** `self` is the Service, or the item under test inside `.?[...]`. */
type Evaluate = (self: unknown, root: unknown) => unknown;
type Step = (target: unknown, self: unknown, root: unknown) => unknown;

const MAX_DEPTH = 64;
// Work multiplies with each level.
const MAX_NESTED_SELECTIONS = 2;
const SERVICE_MEMBERS = ['metadata', 'spec', 'status', 'kind', 'apiVersion'];
const CONSTANTS = new Map([
  ['true', true],
  ['false', false],
  ['null', null],
]);
const COMPARISONS = new Map<string, (a: unknown, b: unknown) => boolean>();
for (const [sign, word, holds] of [
  ['==', 'eq', equal],
  ['!=', 'ne', (a, b) => !equal(a, b)],
  ['<', 'lt', (a, b) => compare(a, b) < 0],
  ['<=', 'le', (a, b) => compare(a, b) <= 0],
  ['>', 'gt', (a, b) => compare(a, b) > 0],
  ['>=', 'ge', (a, b) => compare(a, b) >= 0],
] satisfies [string, string, typeof equal][]) {
  COMPARISONS.set(sign, holds).set(word, holds);
}

/** Compiles the read-only part of SpEL. The result throws where SpEL would, such as on a member of null. */
export function compileFilter(text: string): (service: object) => boolean {
  const evaluate = new Parser(new Tokens(text)).whole();
  return (service) => asBoolean(evaluate(service, service) ?? false);
}

/** One method for each level of precedence, loosest first. */
class Parser {
  #depth = 0;
  #selections = 0;

  constructor(private readonly tokens: Tokens) {}

  whole(): Evaluate {
    const evaluate = this.#expression();
    const { kind, value, position } = this.tokens.current;
    if (kind !== 'end') throw filterError(position, `${quote(value)} stands where an operator or the end should`);
    return evaluate;
  }

  #expression(): Evaluate {
    if (++this.#depth > MAX_DEPTH)
      throw filterError(this.tokens.current.position, `it nests more than ${MAX_DEPTH} deep`);
    const evaluate = this.#conditional();
    this.#depth--;
    return evaluate;
  }

  #conditional(): Evaluate {
    const test = this.#or();
    const operator = this.tokens.accept('?:', '?');
    if (!operator) return test;
    const first = this.#expression();
    if (operator === '?:') {
      return (self, root) => {
        const value = test(self, root);
        return value === null || value === '' ? first(self, root) : value;
      };
    }
    this.tokens.expect(':');
    const second = this.#expression();
    return (self, root) => (asBoolean(test(self, root)) ? first(self, root) : second(self, root));
  }

  #or(): Evaluate {
    const parts = this.#separated(['or', '||'], () => this.#and());
    return parts.length === 1 ? parts[0] : (self, root) => parts.some((part) => asBoolean(part(self, root)));
  }

  #and(): Evaluate {
    const parts = this.#separated(['and', '&&'], () => this.#comparison());
    return parts.length === 1 ? parts[0] : (self, root) => parts.every((part) => asBoolean(part(self, root)));
  }

  #comparison(): Evaluate {
    const left = this.#joined();
    if (this.tokens.accept('matches')) {
      const pattern = this.#pattern();
      return (self, root) => pattern.test(asText(left(self, root)));
    }
    const holds = COMPARISONS.get(this.tokens.accept(...COMPARISONS.keys()) ?? '');
    if (!holds) return left;
    const right = this.#joined();
    return (self, root) => holds(left(self, root), right(self, root));
  }

  #pattern(): RegExp {
    const { kind, value, position } = this.tokens.take();
    if (kind !== 'text') throw filterError(position, 'a pattern in quotes must follow "matches"');
    try {
      return wholeMatcher(value);
    } catch (error) {
      throw filterError(position, `the pattern is not valid (${quote(messageOf(error))})`);
    }
  }

  #joined(): Evaluate {
    const parts = this.#separated(['+'], () => this.#negation());
    return parts.length === 1 ? parts[0] : (self, root) => parts.map((part) => asText(part(self, root))).join('');
  }

  #negation(): Evaluate {
    let negations = 0;
    while (this.tokens.accept('!', 'not')) negations++;
    const operand = this.#path();
    return negations === 0 ? operand : (self, root) => asBoolean(operand(self, root)) === (negations % 2 === 0);
  }

  #path(): Evaluate {
    const start = this.#primary();
    const steps: Step[] = [];
    for (let sign; (sign = this.tokens.accept('.', '?.', '[', '.?[', '?.?[', '.![', '?.!['));) {
      const step = this.#step(sign.replace(/^\?/, ''));
      steps.push(
        sign.startsWith('?') ? (target, self, root) => (target === null ? null : step(target, self, root)) : step,
      );
    }
    return (self, root) => steps.reduce((target, step) => step(target, self, root), start(self, root));
  }

  #step(sign: string): Step {
    if (sign === '.') return this.#memberOrCall(this.tokens.take());
    const overItems = Number(sign !== '[');
    if ((this.#selections += overItems) > MAX_NESTED_SELECTIONS) {
      throw filterError(this.tokens.current.position, `selections nest more than ${MAX_NESTED_SELECTIONS} deep`);
    }
    const inner = this.#expression();
    this.#selections -= overItems;
    this.tokens.expect(']');
    if (sign === '[') return (target, self, root) => entry(target, inner(self, root));
    if (sign === '.?[') return (target, _self, root) => asList(target).filter((item) => asBoolean(inner(item, root)));
    return (target, _self, root) => asList(target).map((item) => inner(item, root));
  }

  #memberOrCall({ kind, value: name, position }: Token): Step {
    if (kind !== 'word' || name.startsWith('#')) throw filterError(position, 'a name must follow the dot');
    if (!this.tokens.accept('(')) return (target) => member(target, name);
    const method = methodNamed(name);
    if (!method)
      throw filterError(position, `${name}() is not supported. There are getters, and ${METHOD_NAMES.join(', ')}`);
    const args = this.#listUntil(')');
    if (!method.arity.includes(args.length))
      throw filterError(position, `${name}() takes ${method.arity.join(' or ')} arguments`);
    return (target, self, root) => {
      if (target === null) throw new Error(`${name}() was called on null (use ?. where a value may be absent)`);
      return method.call(
        target,
        args.map((argument) => argument(self, root)),
      );
    };
  }

  #primary(): Evaluate {
    if (this.tokens.accept('(')) {
      const inner = this.#expression();
      this.tokens.expect(')');
      return inner;
    }
    if (this.tokens.accept('{')) {
      const items = this.#listUntil('}');
      return (self, root) => items.map((item) => item(self, root));
    }
    const token = this.tokens.take();
    const { kind, value, position } = token;
    if (kind === 'text') return () => value;
    if (kind === 'number') return () => Number(value);
    if (kind !== 'word') throw filterError(position, 'a value is missing');
    if (CONSTANTS.has(value.toLowerCase())) return () => CONSTANTS.get(value.toLowerCase());
    if (value === '#root') return (_self, root) => root;
    if (value === '#this') return (self) => self;
    if (this.#selections === 0 && !SERVICE_MEMBERS.includes(getterTarget(value) ?? value)) {
      throw filterError(
        position,
        `a Service has no ${quote(value)}. Start with ${SERVICE_MEMBERS.join(', ')} or #root`,
      );
    }
    const step = this.#memberOrCall(token);
    return (self, root) => step(self, self, root);
  }

  #listUntil(closing: string): Evaluate[] {
    if (this.tokens.accept(closing)) return [];
    const items = this.#separated([','], () => this.#expression());
    this.tokens.expect(closing);
    return items;
  }

  #separated(separators: string[], parse: () => Evaluate): [Evaluate, ...Evaluate[]] {
    const parts: [Evaluate, ...Evaluate[]] = [parse()];
    while (this.tokens.accept(...separators)) parts.push(parse());
    return parts;
  }
}
