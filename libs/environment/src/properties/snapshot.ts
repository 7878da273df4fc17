import { NestCloudError, quote } from 'nest-cloud-kubernetes/core/internal';
import { idOf, spell } from './key.js';
import { LIMITS } from './limits.js';
import { expand, type Resolved } from './placeholders.js';
import { depthBelow, type PropertySource } from './property.js';
import { describePlace, type Entry, PropertyIndex } from './property-index.js';
import { RandomValues } from './random-values.js';

/** What placeholders can name besides keys. It is the same for every snapshot of one environment. */
export interface Ambient {
  /** All variables by exact name, the system's too. */
  readonly variables: ReadonlyMap<string, string>;
  readonly random: RandomValues;
}

const VARIABLE_STYLE = /^[A-Z][A-Z\d_]*$/;

/** All layers at one moment. It never changes; a reload builds another. */
export class Snapshot {
  readonly #index: PropertyIndex;
  readonly #ambient: Ambient;
  readonly #resolved = new Map<Entry, Resolved | NestCloudError>();
  readonly #resolving = new Set<Entry>();
  #resolvedLength = 0;

  constructor(
    sources: readonly PropertySource[],
    ambient: Ambient = { variables: new Map(), random: new RandomValues() },
  ) {
    this.#index = new PropertyIndex(sources);
    this.#ambient = ambient;
  }

  get entries(): readonly Entry[] {
    return this.#index.entries;
  }

  /** The values of the variables that the text holds. */
  variablesIn(text: string): string[] {
    return [...this.#ambient.variables.values()].filter((value) => text.includes(value));
  }

  /** Every entry that sets the key, the winner first. */
  find(key: string): Entry[] {
    return this.#index.find(key);
  }

  /** The keys, as they are written, whose resolved values are not those of `before`. */
  keysChangedSince(before: Snapshot): string[] {
    const suspects = this.#index.differencesFrom(before.#index);
    const keys = new Set(suspects.map(({ property }) => spell(property.path)));
    return [...keys].filter((key) => before.#comparable(key) !== this.#comparable(key)).sort();
  }

  /** Whether the key is set, or a source other than the variables sets keys below it. */
  hasUnder(key: string): boolean {
    // As in `read`: HOME is not `home.title`.
    if (VARIABLE_STYLE.test(key)) return this.entries.some(({ property }) => property.path[0] === key);
    const id = idOf(key);
    return (
      this.find(key).length > 0 ||
      this.entries.some(({ property }) => !property.variable && depthBelow(property, id) > 0)
    );
  }

  /** Throws for a placeholder that cannot be resolved. */
  read(key: string, depth = 0): Resolved | undefined {
    const entries = this.find(key);
    if (!VARIABLE_STYLE.test(key)) return entries[0] && this.valueOf(entries[0], depth);
    // Such a name is taken to the letter, or `port: ${PORT:8080}` would refer to itself.
    const variable = this.#ambient.variables.get(key);
    const entry = entries.find(({ property }) => (property.variable ?? spell(property.path)) === key);
    if (variable !== undefined && !entry) return { text: variable, secret: false };
    return entry && this.valueOf(entry, depth);
  }

  valueOf(entry: Entry, depth = 0): Resolved {
    const { property, source } = entry;
    if (source.literal || !property.value.includes('${'))
      return { text: property.value, secret: source.secret ?? false };
    const known = this.#resolved.get(entry) ?? this.#resolve(entry, depth);
    if (known instanceof NestCloudError) throw known;
    return known;
  }

  #comparable(key: string): string | undefined {
    const [entry] = this.find(key);
    try {
      return entry && this.valueOf(entry).text;
    } catch {
      // Such as a shell script, whose `${...}` are not ours.
      return entry?.property.value;
    }
  }

  #spend(length: number, subject: string): void {
    if (this.#resolvedLength + length > LIMITS.resolvedLengthInAll) {
      throw new NestCloudError(
        'CONFIG_LIMIT',
        `With ${subject}, placeholders make more than ${LIMITS.resolvedLengthInAll} characters in all. Use fewer copies of long values.`,
      );
    }
    this.#resolvedLength += length;
  }

  #resolve(entry: Entry, depth: number): Resolved | NestCloudError {
    const subject = describeEntry(entry);
    if (this.#resolving.has(entry)) {
      return new NestCloudError(
        'PLACEHOLDER_CYCLE',
        `${subject} refers back to itself through placeholders. Give one of those keys a value of its own.`,
      );
    }
    let draws = 0;
    const lookUp = (name: string, nextDepth: number): Resolved | undefined => {
      const drawn = name.startsWith('random.')
        ? this.#ambient.random.get(name, `${entry.property.id} ${draws++}`)
        : undefined;
      return drawn === undefined ? this.read(name, nextDepth) : { text: drawn, secret: false };
    };
    this.#resolving.add(entry);
    try {
      const { text, secret } = expand(entry.property.value, { subject, lookUp }, depth);
      this.#spend(text.length, subject);
      const resolved = { text, secret: secret || (entry.source.secret ?? false) };
      this.#resolved.set(entry, resolved);
      return resolved;
    } catch (error) {
      if (!(error instanceof NestCloudError)) throw error;
      const failure = entry.source.secret
        ? new NestCloudError(
            error.code,
            `${subject} has a placeholder that cannot be resolved. Write \\\${ for a literal \${.`,
          )
        : error;
      // Deeper down, the same entry may fail only because of the depth at which it was reached.
      if (depth === 0) this.#resolved.set(entry, failure);
      return failure;
    } finally {
      this.#resolving.delete(entry);
    }
  }
}

export function describeEntry(entry: Entry): string {
  return `${quote(spell(entry.property.path))} (${describePlace(entry)})`;
}
