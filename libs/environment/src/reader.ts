import { isDeepStrictEqual } from 'node:util';
import { messageOf, quote } from 'nest-cloud-kubernetes/core/internal';
import { bind } from './binding/bind.js';
import { bindLike } from './binding/bind-like.js';
import { requireSchema, validate } from './binding/validate.js';
import type { Schema } from './classes/class-schema.js';
import type { Snapshot } from './properties/snapshot.js';

// Keys may come from requests, so what is remembered of them is bounded.
const MAX_REMEMBERED = 20_000;
const MAX_KEY_LENGTH = 256;
const MAX_INPUTS_A_KEY = 4;

/**
 * Reads one snapshot and remembers the answers, so that a repeated read is one look-up in a map. A read that has worked
 * keeps its last value when an edit breaks it: no schema declares it, so it cannot refuse the edit.
 */
export class Reader {
  readonly #texts = new Map<string, string | null>();
  readonly #typed = new WeakMap<Schema, Map<string, unknown>>();
  /**
   * What the reads of each key were last made from, newest first. A schema is often made anew for each read, so it cannot
   * be the key; of two that read one key, each finds the input that it accepts. Readers hand this on.
   */
  readonly #lastGood: Map<string, unknown[]>;

  constructor(
    readonly snapshot: Snapshot,
    private readonly report: (message: string) => void,
    previous?: Reader,
  ) {
    this.#lastGood = previous ? previous.#lastGood : new Map();
  }

  text(key: string): string | undefined {
    const known = this.#texts.get(key);
    if (known !== undefined) return known ?? undefined;
    const text = this.#plain('text', key, () => this.snapshot.read(key)?.text) as string | undefined;
    return remember(this.#texts, key, text ?? null) ?? undefined;
  }

  typed(key: string, schema: Schema): unknown {
    let values = this.#typed.get(schema);
    if (!values) {
      requireSchema(schema, key);
      this.#typed.set(schema, (values = new Map()));
    }
    if (values.has(key)) return values.get(key);
    const standard = requireSchema(schema, key);
    const read = (): { input: unknown; value: unknown } => bind(this.snapshot, { prefix: key, schema: standard });
    const again = (input: unknown): { value: unknown } | undefined => {
      const result = validate(standard, input, key);
      return result.issues ? undefined : result;
    };
    return remember(values, key, this.#read('typed', key, read, again));
  }

  /** What is set at or below the key, laid over `example` and in its types. `undefined` if nothing is. */
  like(key: string, example: unknown): unknown {
    return this.#plain('like', key, () =>
      this.snapshot.hasUnder(key) ? bindLike(this.snapshot, key, example) : undefined,
    );
  }

  #plain(kind: string, key: string, read: () => unknown): unknown {
    const both = (value: unknown): { input: unknown; value: unknown } => ({ input: value, value });
    return this.#read(kind, key, () => both(read()), both);
  }

  #read(
    kind: string,
    key: string,
    read: () => { input: unknown; value: unknown },
    again: (input: unknown) => { value: unknown } | undefined,
  ): unknown {
    const id = `${kind} ${key}`;
    const earlier = this.#lastGood.get(id) ?? [];
    const keep = (input: unknown): void => {
      const others = kind === 'typed' ? earlier.filter((other) => !isDeepStrictEqual(other, input)) : [];
      remember(this.#lastGood, id, [input, ...others].slice(0, MAX_INPUTS_A_KEY));
    };
    try {
      const { input, value } = read();
      keep(input);
      return value;
    } catch (error) {
      for (const input of earlier) {
        const kept = again(input);
        if (!kept) continue;
        keep(input);
        this.report(
          `The app's read of ${quote(key)} keeps its last value, but a new pod has none. ${messageOf(error)}`,
        );
        return kept.value;
      }
      throw error;
    }
  }
}

function remember<T>(answers: Map<string, T>, key: string, answer: T): T {
  if (answers.size >= MAX_REMEMBERED && !answers.has(key)) answers.clear();
  if (key.length <= MAX_KEY_LENGTH) answers.set(key, answer);
  return answer;
}
