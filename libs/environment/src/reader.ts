import type { StandardSchemaV1 } from '@standard-schema/spec';
import { bind } from './binding/bind.js';
import type { Snapshot } from './properties/snapshot.js';

// Keys may come from requests, so what is remembered of them is bounded.
const MAX_REMEMBERED = 20_000;
const MAX_KEY_LENGTH = 256;

/** Reads one snapshot and remembers the answers, so that a repeated read is one look-up in a map. */
export class Reader {
  readonly #texts = new Map<string, string | null>();
  readonly #typed = new WeakMap<StandardSchemaV1, Map<string, unknown>>();

  constructor(readonly snapshot: Snapshot) {}

  /** The keys that have been read as text. */
  get keysRead(): Iterable<string> {
    return this.#texts.keys();
  }

  text(key: string): string | undefined {
    const known = this.#texts.get(key);
    return (
      (known === undefined ? remember(this.#texts, key, this.snapshot.read(key)?.text ?? null) : known) ?? undefined
    );
  }

  typed(key: string, schema: StandardSchemaV1): unknown {
    let values = this.#typed.get(schema);
    if (!values) this.#typed.set(schema, (values = new Map()));
    return values.has(key)
      ? values.get(key)
      : remember(values, key, bind(this.snapshot, { prefix: key, schema }).value);
  }
}

function remember<T>(answers: Map<string, T>, key: string, answer: T): T {
  if (answers.size >= MAX_REMEMBERED) answers.clear();
  if (key.length <= MAX_KEY_LENGTH) answers.set(key, answer);
  return answer;
}
