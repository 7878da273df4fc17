import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Schema } from './classes/class-schema.js';
import { messageOf, NestCloudError, quote } from 'nest-cloud-kubernetes/core/internal';
import { bind } from './binding/bind.js';
import { bindLike } from './binding/bind-like.js';
import { requireSchema, validate } from './binding/validate.js';
import { idOf } from './properties/key.js';
import type { Snapshot } from './properties/snapshot.js';

// Keys may come from requests, so what is remembered of them is bounded.
const MAX_REMEMBERED = 20_000;
const MAX_KEY_LENGTH = 256;
const MAX_TYPED_READS = 1000;

interface TypedRead {
  readonly key: string;
  /** One read of each kind is kept for a key. A schema is often made anew for each read, so it cannot tell them apart. */
  readonly kind: 'required' | 'optional' | 'like';
  from(snapshot: Snapshot): unknown;
}

/** Reads one snapshot and remembers the answers, so that a repeated read is one look-up in a map. */
export class Reader {
  readonly #texts = new Map<string, string | null>();
  readonly #typed = new WeakMap<Schema, Map<string, unknown>>();
  /** The reads with a type that have worked. Readers hand them on. */
  readonly #typedReads: Map<string, TypedRead>;

  constructor(
    readonly snapshot: Snapshot,
    previous?: Reader,
  ) {
    this.#typedReads = previous ? previous.#typedReads : new Map();
  }

  /** Throws if a key that the app has read would start to throw. */
  repeatReadsOf(previous: Reader, changedKeys: readonly string[]): void {
    for (const key of previous.#texts.keys()) this.text(key);
    if (this.#typedReads.size === 0) return;
    const changed = changedKeys.map((key) => `${idOf(key)}.`);
    for (const read of this.#typedReads.values()) {
      const prefix = read.key && `${idOf(read.key)}.`;
      if (changed.some((id) => id.startsWith(prefix))) this.#repeat(read);
    }
  }

  text(key: string): string | undefined {
    const known = this.#texts.get(key);
    return (
      (known === undefined ? remember(this.#texts, key, this.snapshot.read(key)?.text ?? null) : known) ?? undefined
    );
  }

  typed(key: string, schema: Schema): unknown {
    let values = this.#typed.get(schema);
    if (!values) {
      requireSchema(schema, key);
      this.#typed.set(schema, (values = new Map()));
    }
    return values.has(key)
      ? values.get(key)
      : remember(values, key, this.#readTyped(bindingTo(key, requireSchema(schema, key))));
  }

  /** What is set at or below the key, laid over `example` and in its types. `undefined` if nothing is. */
  like(key: string, example: unknown): unknown {
    return this.#readTyped(bindingLike(key, example));
  }

  #readTyped(read: TypedRead): unknown {
    const value = read.from(this.snapshot);
    if (this.#typedReads.size >= MAX_TYPED_READS) this.#typedReads.clear();
    if (read.key.length <= MAX_KEY_LENGTH) this.#typedReads.set(`${read.kind} ${read.key}`, read);
    return value;
  }

  #repeat(read: TypedRead): void {
    try {
      read.from(this.snapshot);
    } catch (error) {
      if (this.snapshot.hasUnder(read.key)) throw error;
      throw new NestCloudError(
        'CONFIG_INVALID',
        `${messageOf(error)}\nThe app has read ${quote(read.key)} with a schema that requires it. ` +
          'Put the key back, or restart the app if it no longer needs it.',
      );
    }
  }
}

// These two are made outside the class, so that a kept read holds on to no old snapshot.
function bindingTo(key: string, schema: StandardSchemaV1): TypedRead {
  const kind = validate(schema, undefined, key).issues ? 'required' : 'optional';
  return { key, kind, from: (snapshot) => bind(snapshot, { prefix: key, schema }).value };
}

function bindingLike(key: string, example: unknown): TypedRead {
  return {
    key,
    kind: 'like',
    from: (snapshot) => (snapshot.hasUnder(key) ? bindLike(snapshot, key, example) : undefined),
  };
}

function remember<T>(answers: Map<string, T>, key: string, answer: T): T {
  if (answers.size >= MAX_REMEMBERED) answers.clear();
  if (key.length <= MAX_KEY_LENGTH) answers.set(key, answer);
  return answer;
}
