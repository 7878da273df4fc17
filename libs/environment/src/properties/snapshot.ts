import { NestCloudError, quote } from 'nest-cloud-kubernetes/core/internal';
import { idOf } from './key.js';
import type { Entry, Layer } from './layer.js';
import { LIMITS } from './limits.js';
import { expand, type Resolved } from './placeholders.js';
import { depthBelow, isOfProcess, nameOf, type PropertySource, VARIABLES } from './property.js';
import { describePlace, PropertyIndex } from './property-index.js';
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

  /** From lowest to highest. */
  get layers(): readonly Layer[] {
    return this.#index.layers;
  }

  get entries(): readonly Entry[] {
    return this.layers.flatMap((layer) => layer.entries);
  }

  /** The values of the variables, and of a .env file's, that the text holds. */
  variablesIn(text: string): string[] {
    const masked = this.layers.flatMap(({ source }) => (source.masked ? source.properties : []));
    const values = new Set([...this.#ambient.variables.values(), ...masked.map(({ value }) => value)]);
    return [...values].filter((value) => text.includes(value));
  }

  /** What the pod or the image has set. The system's variables, service links and copies from env files do not count. */
  processVariable(name: string): string | undefined {
    if (!this.#ambient.variables.has(name)) return undefined;
    const isIt = ({ property, source }: Entry): boolean => source.name === VARIABLES && property.variable === name;
    return this.find(name).find(isIt)?.property.value;
  }

  /** Every entry that sets the key, the winner first. */
  find(key: string): Entry[] {
    return this.#index.find(key);
  }

  /** The entries of either snapshot whose keys may have another value in the other. */
  differencesFrom(before: Snapshot): Entry[] {
    return this.#index.differencesFrom(before.#index);
  }

  /** The keys, as they are written, whose resolved values are not those of `before`. */
  keysChangedSince(before: Snapshot, suspects = this.differencesFrom(before)): string[] {
    const keys = new Set(suspects.flatMap(({ property }) => (isOfProcess(property) ? [] : nameOf(property))));
    return [...keys].filter((key) => before.#comparable(key) !== this.#comparable(key)).sort();
  }

  /** Whether the key is set, or something other than a variable sets keys below it. */
  hasUnder(key: string): boolean {
    // As in `read`: HOME is not `home.title`.
    const id = idOf(key);
    if (VARIABLE_STYLE.test(key)) return this.#written(id).some(({ property }) => property.path[0] === key);
    return this.find(key).length > 0 || this.hasWrittenUnder(key);
  }

  /** Whether something other than a variable sets the key, or keys below it. */
  hasWrittenUnder(key: string): boolean {
    return this.#written(idOf(key)).length > 0;
  }

  /** Throws for a placeholder that cannot be resolved. */
  read(key: string, depth = 0): Resolved | undefined {
    const entries = this.find(key);
    if (!VARIABLE_STYLE.test(key)) return entries[0] && this.valueOf(entries[0], depth);
    // Such a name is taken to the letter, or `port: ${PORT:8080}` would refer to itself.
    const variable = this.#ambient.variables.get(key);
    const entry = entries.find(({ property }) => (property.variable ?? nameOf(property)) === key);
    if (variable !== undefined && !entry) return { text: variable, secret: false };
    return entry && this.valueOf(entry, depth);
  }

  valueOf(entry: Entry, depth = 0): Resolved {
    const { property, source } = entry;
    if (source.literal || !property.value.includes('${'))
      return { text: property.value, secret: source.secret ?? false };
    const known = this.#resolved.get(entry) ?? this.#resolve(entry, depth);
    if (!(known instanceof NestCloudError)) return known;
    // As a variable, GREETING="Hello ${name}" was never ours to resolve.
    if (property.variable !== undefined) return { text: property.value, secret: source.secret ?? false };
    throw known;
  }

  #written(id: string): Entry[] {
    return this.layers
      .filter((layer) => layer.mayHold(id))
      .flatMap(({ entries }) => entries.filter(({ property }) => !property.variable && depthBelow(property, id) > 0));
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
  return `${quote(nameOf(entry.property))} (${describePlace(entry)})`;
}
