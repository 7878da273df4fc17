import { type Live, type Log, messageOf, quote, redactingLog } from 'nest-cloud-kubernetes/core/internal';
import { guarded } from 'nest-cloud-kubernetes/runtime/internal';
import { type Observable, Subject } from 'rxjs';
import type { OutputOf, Schema } from './classes/class-schema.js';
import { bind, type Bindable, type Bound } from './binding/bind.js';
import { LiveBinding, type PreparedChange } from './binding/live-binding.js';
import type { BootEnvironment } from './boot-environment.js';
import { Environment, type EnvironmentStatus } from './environment.js';
import type { ExternalSources } from './external-sources.js';
import { keysOf, type Origin, originOf } from './properties/origin.js';
import { redact } from './properties/redact.js';
import type { Snapshot } from './properties/snapshot.js';
import { Reader } from './reader.js';
import type { Settings } from './settings/define-settings.js';

const MAX_LOGGED_KEYS = 20;

/** The second stage: all layers, and the reload that replaces them whole or not at all. */
export class LayeredEnvironment extends Environment {
  readonly profiles: readonly string[];
  readonly changes: Observable<readonly string[]>;
  readonly #changes = new Subject<readonly string[]>();
  readonly #bindings: Pick<LiveBinding<unknown>, 'prepare' | 'close'>[] = [];
  readonly #boot: BootEnvironment;
  readonly #external: ExternalSources | undefined;
  readonly #log: Log;
  readonly #plainLog: Log;
  #reader: Reader;
  #history: Omit<EnvironmentStatus, 'stale' | 'sources'> = {
    refusal: undefined,
    lastReload: undefined,
    reloads: 0,
    refusals: 0,
  };

  static async load(
    boot: BootEnvironment,
    external: ExternalSources | undefined,
    log: Log,
  ): Promise<LayeredEnvironment> {
    try {
      await external?.fetch();
      return new LayeredEnvironment(boot, external, log);
    } catch (error) {
      // Nest runs no hook after a failed boot.
      await external?.close();
      throw error;
    }
  }

  constructor(boot: BootEnvironment, external: ExternalSources | undefined, log: Log) {
    super();
    this.profiles = boot.profiles;
    this.#boot = boot;
    this.#external = external;
    this.#plainLog = log;
    this.#log = this.redacting(log);
    this.changes = guarded(this.#changes, this.#log);
    this.#reader = new Reader(this.#readSources());
  }

  get status(): EnvironmentStatus {
    const sources = [...new Set(this.snapshot.entries.map(({ source }) => source.name))];
    return { ...this.#history, stale: this.#isStale(), sources };
  }

  get applicationName(): string | undefined {
    return this.get('nest.application.name')?.trim() || undefined;
  }

  get snapshot(): Snapshot {
    return this.#reader.snapshot;
  }

  get(key: string): string | undefined;
  get<S extends Schema>(key: string, schema: S): OutputOf<S>;
  get(key: string, schema?: Schema): unknown {
    return schema ? this.#reader.typed(key, schema) : this.#reader.text(key);
  }

  /** What is set at or below the key, laid over `example` and in its types. `undefined` if nothing is. */
  getLike(key: string, example: unknown): unknown {
    return this.#reader.like(key, example);
  }

  origin(key: string): Origin | undefined {
    return originOf(this.snapshot, key);
  }

  keys(): string[] {
    return keysOf(this.snapshot);
  }

  bind<T>(definition: Bindable<T> | Settings<unknown, T>, options?: object): Live<T> {
    const bindTo = (snapshot: Snapshot, previous?: Bound<T>): Bound<T> => {
      const bound = bind(snapshot, definition, options, previous);
      if ('notes' in definition) this.#boot.strayKeys.report(definition, bound.unused);
      return bound;
    };
    const binding = new LiveBinding(this.snapshot, bindTo, () => this.#isStale(), this.#log);
    this.#bindings.push(binding);
    return binding;
  }

  async refresh(): Promise<readonly string[]> {
    await this.#external?.fetch();
    return this.reload();
  }

  /** The sources as last seen, validated but not applied. A refusal is logged, kept for `status`, and thrown. */
  check(): Snapshot {
    return this.#validate().reader.snapshot;
  }

  /** Applies the sources as last seen, and gives the changed keys. It refuses what `check` does. */
  reload(): readonly string[] {
    const { reader, keys, prepared } = this.#validate();
    this.#reader = reader;
    for (const change of prepared) change.swap();
    if (keys.length > 0) {
      this.#history = { ...this.#history, lastReload: { at: new Date(), keys }, reloads: this.#history.reloads + 1 };
      const more = keys.length > MAX_LOGGED_KEYS ? ` and ${keys.length - MAX_LOGGED_KEYS} more` : '';
      this.#log.log(`Reloaded ${keys.slice(0, MAX_LOGGED_KEYS).map(quote).join(', ')}${more}`);
    }
    for (const change of prepared) change.notify();
    if (keys.length > 0) this.#changes.next(keys);
    return keys;
  }

  redacting(log: Log): Log {
    return redactingLog(log, (text) => this.redact(text));
  }

  /** The text without the value of any Secret or variable. */
  redact(text: string): string {
    return redact(this.snapshot, text);
  }

  async close(): Promise<void> {
    await this.#external?.close();
    for (const binding of this.#bindings) binding.close();
    this.#changes.complete();
  }

  #validate(): { reader: Reader; keys: readonly string[]; prepared: PreparedChange[] } {
    try {
      const reader = new Reader(this.#readSources(), this.#reader);
      const keys = Object.freeze(reader.snapshot.keysChangedSince(this.snapshot));
      reader.repeatReadsOf(this.#reader, keys);
      const prepared = this.#bindings.map((binding) => binding.prepare(reader.snapshot));
      if (this.#history.refusal) this.#log.log('The configuration is valid again.');
      this.#history = { ...this.#history, refusal: undefined };
      return { reader, keys, prepared };
    } catch (error) {
      const refusal = messageOf(error);
      if (refusal !== this.#history.refusal) {
        this.#history = { ...this.#history, refusal, refusals: this.#history.refusals + 1 };
        // Not redacted: our own messages hold no Secret, and the names of objects must stay readable.
        this.#plainLog.error(`An edit was refused, and the last good values stay. ${refusal}`);
      }
      throw error;
    }
  }

  #readSources(): Snapshot {
    return this.#boot.snapshotWith(this.#external?.layers() ?? []);
  }

  #isStale(): boolean {
    return this.#history.refusal !== undefined || (this.#external?.stale ?? false);
  }
}
