import type { StandardSchemaV1 } from '@standard-schema/spec';
import { bind } from './binding/bind.js';
import { bindLike } from './binding/bind-like.js';
import { idOf } from './properties/key.js';
import type { Snapshot } from './properties/snapshot.js';

// Keys may come from requests, so what is remembered of them is bounded.
const MAX_REMEMBERED = 20_000;
const MAX_KEY_LENGTH = 256;
const MAX_TYPED_READS = 1000;

type TypedRead = (snapshot: Snapshot) => unknown;

/** Reads one snapshot and remembers the answers, so that a repeated read is one look-up in a map. */
export class Reader {
  readonly #texts = new Map<string, string | null>();
  readonly #typed = new WeakMap<StandardSchemaV1, Map<string, unknown>>();
  /** How each key was last read with a type. Readers hand it on. */
  readonly #typedReads: Map<string, TypedRead>;

  constructor(
    readonly snapshot: Snapshot,
    previous?: Reader,
  ) {
    this.#typedReads = previous ? previous.#typedReads : new Map();
  }

  /** Throws if a key that the app has read would start to throw. A key may go away, since it may have come from a request. */
  repeatReadsOf(previous: Reader, changedKeys: readonly string[]): void {
    for (const key of previous.#texts.keys()) this.text(key);
    if (this.#typedReads.size === 0) return;
    const changed = changedKeys.map((key) => `${idOf(key)}.`);
    for (const [key, read] of this.#typedReads) {
      const prefix = key && `${idOf(key)}.`;
      if (changed.some((id) => id.startsWith(prefix)) && this.snapshot.hasUnder(key)) read(this.snapshot);
    }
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
    return values.has(key) ? values.get(key) : remember(values, key, this.#readTyped(key, bindingTo(key, schema)));
  }

  /** What is set at or below the key, laid over `example` and in its types. `undefined` if nothing is. */
  like(key: string, example: unknown): unknown {
    return this.#readTyped(key, bindingLike(key, example));
  }

  #readTyped(key: string, read: TypedRead): unknown {
    const value = read(this.snapshot);
    if (this.#typedReads.size >= MAX_TYPED_READS) this.#typedReads.clear();
    if (key.length <= MAX_KEY_LENGTH) this.#typedReads.set(key, read);
    return value;
  }
}

// These two are made outside the class, so that a kept read holds on to no old snapshot.
function bindingTo(prefix: string, schema: StandardSchemaV1): TypedRead {
  return (snapshot) => bind(snapshot, { prefix, schema }).value;
}

function bindingLike(key: string, example: unknown): TypedRead {
  return (snapshot) => (snapshot.hasUnder(key) ? bindLike(snapshot, key, example) : undefined);
}

function remember<T>(answers: Map<string, T>, key: string, answer: T): T {
  if (answers.size >= MAX_REMEMBERED) answers.clear();
  if (key.length <= MAX_KEY_LENGTH) answers.set(key, answer);
  return answer;
}
