import { idOf, type Path } from '../properties/key.js';
import type { Problem } from './binder.js';
import { isPlainObject } from './cursor.js';
import { type JsonSchema, Shape } from './shape.js';
import type { Issue } from './validate.js';

const GUESSES: readonly JsonSchema[] = [
  // Leaves out the variables whose names only start like the key.
  { type: 'string' },
  // Before the number, for which an empty list would count as unset.
  { type: 'array', items: { type: 'string' } },
  { type: 'number' },
  { type: 'boolean' },
  { type: 'array', items: { type: 'number' } },
  { type: 'array', items: { type: 'boolean' } },
  { type: 'object' },
  { type: 'null' },
  // Nothing helped: the text is passed on for the schema to refuse.
  {},
];
const MAX_ROUNDS = 64;

/** What the binder makes of the keys under one shape. */
export interface Attempt {
  readonly input: unknown;
  readonly problems: readonly Problem[];
}

/**
 * The shape of a schema that declares none, found by trial: the keys are those that it reads from its input, and
 * where it refuses a text, the next type is tried.
 */
export function inferShape(issuesOf: (input: unknown) => Issue[], attempt: (shape: Shape) => Attempt): Shape {
  const root = new Trial();
  for (let round = 0; ; round++) {
    const json = root.toJsonSchema();
    const shape = new Shape([json], json);
    const { input, problems } = attempt(shape);
    const issues = issuesOf(root.spyOn(input));
    // Issues count only once the keys are known, and each place gets one new guess in a round.
    if (JSON.stringify(root.toJsonSchema()) === JSON.stringify(json)) {
      // A text that does not fit a guess is left out of the input, which the schema of an optional key would accept.
      const misfits = [...issues.filter((issue) => !issue.hasRightType), ...problems];
      const refused = new Set(misfits.map(({ path }) => root.at(path)));
      if ([...refused].filter((trial) => trial.guessAgain()).length === 0) return shape;
    }
    if (round === MAX_ROUNDS) return shape;
  }
}

class Trial {
  readonly #fields = new Map<string, Trial>();
  #items: Trial | undefined;
  /** Whether the schema lists its input's keys, as a map or a strict object does. */
  #enumerates = false;
  #guesses = 0;

  constructor(readonly name = '') {}

  at([part, ...rest]: Path): Trial {
    if (part === undefined) return this;
    // The items of a list that was split from a text are refused as that text.
    if (typeof part === 'number') return this.#items?.at(rest) ?? this;
    return this.#field(part).at(rest);
  }

  guessAgain(): boolean {
    // Of a group whose keys are known, all that is left to learn is that it is required.
    return this.#guesses < (this.#fields.size === 0 ? GUESSES.length : 1) && ++this.#guesses > 0;
  }

  spyOn(value: unknown): unknown {
    if (Array.isArray(value))
      return this.#guesses > 0 ? value : value.map((item) => (this.#items ??= new Trial()).spyOn(item));
    if (!isPlainObject(value)) return value;
    const note = (name: string | symbol): Trial | undefined =>
      typeof name === 'string' && !(name in Object.prototype) && name !== 'then' ? this.#field(name) : undefined;
    return new Proxy(value, {
      has: (target, name) => (note(name), name in target),
      get: (target, name) => note(name)?.spyOn(Reflect.get(target, name)) ?? Reflect.get(target, name),
      ownKeys: (target) => ((this.#enumerates = true), Reflect.ownKeys(target)),
    });
  }

  toJsonSchema(): JsonSchema {
    if (this.#items) return { type: 'array', items: this.#items.toJsonSchema() };
    if (this.#fields.size === 0) return GUESSES[this.#guesses - 1] ?? {};
    const fields = [...this.#fields.values()];
    const properties = Object.fromEntries(fields.map((trial) => [trial.name, trial.toJsonSchema()]));
    const required = fields.filter((trial) => trial.#guesses > 0).map((trial) => trial.name);
    return { type: 'object', properties, required, ...(this.#enumerates && { additionalProperties: true }) };
  }

  #field(name: string): Trial {
    const trial = this.#fields.get(idOf(name)) ?? new Trial(name);
    this.#fields.set(idOf(name), trial);
    return trial;
  }
}
