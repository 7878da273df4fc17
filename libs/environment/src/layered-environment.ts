import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Live, type Log, messageOf, quote, redactingLog } from 'nest-cloud-kubernetes/core/internal';
import { guarded } from 'nest-cloud-kubernetes/runtime/internal';
import { type Observable, Subject } from 'rxjs';
import type { Bindable } from './binding/bind.js';
import type { BootEnvironment } from './boot-environment.js';
import type { OutputOf, Schema } from './classes/class-schema.js';
import { Environment, type EnvironmentStatus } from './environment.js';
import type { ExternalSources, SourceUnit } from './external-sources.js';
import { keysOf, type Origin, originOf } from './properties/origin.js';
import { redact } from './properties/redact.js';
import type { Snapshot } from './properties/snapshot.js';
import { Reader } from './reader.js';
import { Bindings, type Candidate, type Validator } from './reload/bindings.js';
import { reasonOf, type Refusal, selectEdits, type UnitLayers } from './reload/select-edits.js';
import { refuseLateProfiles, sourceWarnings } from './reload/source-checks.js';
import { StandingMessages } from './reload/standing-messages.js';
import type { UnknownKeyWarning } from './reload/unknown-keys.js';
import type { Settings } from './settings/define-settings.js';

const MAX_LOGGED_KEYS = 20;
// Each step of reloading a megabyte takes up to 100 ms, so requests are served between them.
const LONG_STEP_MS = 10;

/** The second stage: all layers, and the reload that replaces each source whole or not at all. */
export class LayeredEnvironment extends Environment {
  readonly profiles: readonly string[];
  readonly changes: Observable<readonly string[]>;
  readonly #changes = new Subject<readonly string[]>();
  readonly #bindings: Bindings;
  readonly #boot: BootEnvironment;
  readonly #external: ExternalSources | undefined;
  readonly #log: Log;
  /** Not redacted: our own messages hold no Secret, and the names of objects must stay readable. */
  readonly #plainLog: Log;
  readonly #warnings: StandingMessages;
  #accepted: UnitLayers;
  #reader: Reader;
  #reloading: Promise<unknown> = Promise.resolve();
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
    this.#warnings = new StandingMessages((message) => log.warn(message));
    this.#bindings = new Bindings(boot.strayKeys, () => this.#isStale(), this.#log);
    this.changes = guarded(this.#changes, this.#log);
    this.#accepted = new Map(this.#units().map((unit) => [unit.id, unit.layers()]));
    this.#reader = this.#readerOf(this.#stack(this.#accepted));
    this.warn();
  }

  get status(): EnvironmentStatus {
    const names = this.snapshot.layers.filter(({ entries }) => entries.length > 0).map(({ source }) => source.name);
    return { ...this.#history, stale: this.#isStale(), sources: [...new Set(names)] };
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
    return this.#bindings.add(this.snapshot, definition, options);
  }

  /** Lets something other than a schema refuse an edit, and follow those that are taken. */
  validateWith(validator: Validator): void {
    this.#bindings.addValidator(validator);
  }

  /** Logs what is newly amiss. A key is unknown only once every schema is bound, so the boot calls this at its end. */
  warn(): void {
    this.#warnings.replace([...sourceWarnings(this.snapshot), ...this.unknownKeys().map(({ message }) => message)]);
  }

  unknownKeys(): UnknownKeyWarning[] {
    return this.#bindings.unknownKeys();
  }

  async refresh(): Promise<readonly string[]> {
    await this.#external?.fetch();
    return this.reload();
  }

  /** The sources as last seen, validated but not applied. A refusal is logged, kept for `status`, and thrown. */
  check(): Promise<Snapshot> {
    return this.#validate((candidate) => candidate?.snapshot ?? this.snapshot);
  }

  /** Applies the sources as last seen, and gives the changed keys. If some are refused, it applies the rest and throws. */
  reload(): Promise<readonly string[]> {
    return this.#validate((candidate, layers) => {
      this.#accepted = layers;
      return candidate ? this.#swap(candidate) : [];
    });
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
    this.#bindings.close();
    this.#changes.complete();
  }

  /** One at a time. `use` runs in the tick in which the candidate is known to cover every binding. */
  #validate<T>(use: (candidate: Candidate | undefined, layers: UnitLayers) => T): Promise<T> {
    const run = async (): Promise<T> => {
      let stepStart = performance.now();
      const pause = async (): Promise<void> => {
        if (performance.now() - stepStart > LONG_STEP_MS) await nextTurn();
        stepStart = performance.now();
      };
      const units = this.#units();
      for (const unit of units) unit.begin?.();
      await pause();
      const { layers, outcome, refusals } = await selectEdits(this.#accepted, units, async (trial) => {
        await pause();
        const snapshot = this.#stack(trial);
        return this.#bindings.prepare(this.snapshot, snapshot, pause);
      });
      if (outcome && !this.#bindings.areAllIn(outcome)) return run();
      this.#record(refusals);
      const result = use(outcome, layers);
      if (refusals[0]) throw refusals[0].error;
      return result;
    };
    const validated = this.#reloading.then(run);
    this.#reloading = validated.catch(() => {});
    return validated;
  }

  #swap({ snapshot, keys, changes }: Candidate): readonly string[] {
    this.#reader = this.#readerOf(snapshot, this.#reader);
    for (const change of changes) change.swap();
    if (keys.length > 0) {
      this.#history = { ...this.#history, lastReload: { at: new Date(), keys }, reloads: this.#history.reloads + 1 };
      const more = keys.length > MAX_LOGGED_KEYS ? ` and ${keys.length - MAX_LOGGED_KEYS} more` : '';
      this.#log.log(`Reloaded ${keys.slice(0, MAX_LOGGED_KEYS).map(quote).join(', ')}${more}`);
    }
    this.warn();
    for (const change of changes) change.notify();
    if (keys.length > 0) this.#changes.next(keys);
    return keys;
  }

  #record(refusals: readonly Refusal[]): void {
    for (const { unit, error } of refusals) unit.onRefusal?.(messageOf(error));
    const refusal = reasonOf(refusals);
    if (refusal === this.#history.refusal) return;
    this.#history = { ...this.#history, refusal, refusals: this.#history.refusals + Number(refusal !== undefined) };
    if (refusal) this.#plainLog.error(`An edit was refused, and the last good values stay. ${refusal}`);
    else this.#log.log('The configuration is valid again.');
  }

  #readerOf(snapshot: Snapshot, previous?: Reader): Reader {
    const errors = new StandingMessages((message) => this.#plainLog.error(message));
    return new Reader(snapshot, (message) => errors.add(message), previous);
  }

  #units(): SourceUnit[] {
    return [{ id: '', layers: () => this.#boot.localLayers() }, ...(this.#external?.units() ?? [])];
  }

  #stack(layers: UnitLayers): Snapshot {
    const snapshot = this.#boot.snapshotOf([...layers.values()].flat());
    refuseLateProfiles(snapshot, this.profiles);
    return snapshot;
  }

  #isStale(): boolean {
    return this.#history.refusal !== undefined || (this.#external?.stale ?? false);
  }
}
