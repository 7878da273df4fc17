// Nodes come and go, so the table starts afresh when it is full.
const MAX_VALUES = 20_000;

/** One copy of what thousands of objects repeat: the names of nodes and zones, and lists of ports. */
export class SharedValues {
  readonly #texts = new Map<string, string>();
  readonly #lists = new Map<string, unknown>();

  text(text: string): string {
    return share(this.#texts, text, text);
  }

  list<T>(list: readonly T[]): readonly T[] {
    return share(this.#lists, JSON.stringify(list), list) as readonly T[];
  }
}

function share<T>(values: Map<string, T>, key: string, value: T): T {
  const known = values.get(key);
  if (known !== undefined) return known;
  if (values.size >= MAX_VALUES) values.clear();
  values.set(key, value);
  return value;
}
