import type { Live, Log } from 'nest-cloud-kubernetes/core/internal';
import { bind, type Bindable, type Bound } from '../binding/bind.js';
import { LiveBinding, type PreparedChange } from '../binding/live-binding.js';
import { type Edit, patch } from '../binding/patch.js';
import { idOf } from '../properties/key.js';
import { depthBelow } from '../properties/property.js';
import type { Snapshot } from '../properties/snapshot.js';
import type { Settings } from '../settings/define-settings.js';
import type { StrayKeyReporter } from '../settings/stray-keys.js';
import { refuseUnreadKeys } from './source-checks.js';
import { type Claim, refuseSlip, type UnknownKeyWarning, unknownKeyWarnings } from './unknown-keys.js';

/** Rejects a snapshot that it refuses. */
export type Validator = (snapshot: Snapshot) => Promise<PreparedChange>;

/** A snapshot that every binding has accepted, and none uses yet. */
export interface Candidate {
  readonly snapshot: Snapshot;
  /** The keys whose values it changes. */
  readonly keys: readonly string[];
  readonly changes: readonly PreparedChange[];
}

interface Declared extends Omit<Claim, 'bound'> {
  readonly bound: () => Bound<unknown>;
  /** Throws if the schema refuses the edit. */
  readonly prepare: (edit: Edit) => { change: PreparedChange; bound: Bound<unknown> };
  readonly close: () => void;
}

/** All that the app has declared about its settings. Only this can refuse an edit, so every replica decides alike. */
export class Bindings {
  readonly #declared: Declared[] = [];
  readonly #validators: Validator[] = [];

  constructor(
    private readonly strayKeys: StrayKeyReporter,
    private readonly isStale: () => boolean,
    private readonly log: Log,
  ) {}

  add<T>(snapshot: Snapshot, definition: Bindable<T> | Settings<unknown, T>, options?: object): Live<T> {
    const { prefix } = definition;
    const isOwn = 'notes' in definition;
    const bindTo = (from: Snapshot, previous?: Bound<T>): Bound<T> => {
      const bound = bind(from, definition, options, previous);
      if (isOwn) this.strayKeys.report(definition, bound.unused);
      return bound;
    };
    if (!isOwn) refuseUnreadKeys(snapshot, prefix);
    const binding = new LiveBinding(bindTo(snapshot), this.isStale, this.log);
    const prepare: Declared['prepare'] = (edit) => {
      if (!isOwn) refuseUnreadKeys(edit.after, prefix);
      const { bound: previous } = binding;
      const bound =
        edit.entries.length === 0 ? previous : (patch(definition, previous, edit) ?? bindTo(edit.after, previous));
      return { change: binding.prepare(bound), bound };
    };
    this.#declared.push({ prefix, isOwn, bound: () => binding.bound, prepare, close: () => binding.close() });
    return binding;
  }

  addValidator(validator: Validator): void {
    this.#validators.push(validator);
  }

  /** Rejects if `next` is refused. A schema under whose prefix nothing has changed is not run. */
  async prepare(current: Snapshot, next: Snapshot, pause: () => Promise<void>): Promise<Candidate> {
    const edited = next.differencesFrom(current);
    const keys = Object.freeze(next.keysChangedSince(current, edited));
    const changes: PreparedChange[] = [];
    const [before, after]: [Claim[], Claim[]] = [[], []];
    for (const { prefix, isOwn, bound, prepare } of this.#declared) {
      await pause();
      const id = idOf(prefix);
      const entries = edited.filter(({ property }) => depthBelow(property, id) >= 0);
      const prepared = prepare({ before: current, after: next, entries });
      changes.push(prepared.change);
      before.push({ prefix, isOwn, bound: bound() });
      after.push({ prefix, isOwn, bound: prepared.bound });
    }
    refuseSlip({ snapshot: current, claims: before }, { snapshot: next, claims: after }, edited);
    for (const validator of this.#validators) changes.push(await validator(next));
    return { snapshot: next, keys, changes };
  }

  /** False if something was bound while the candidate was being prepared. */
  areAllIn({ changes }: Candidate): boolean {
    return changes.length === this.#declared.length + this.#validators.length;
  }

  unknownKeys(): UnknownKeyWarning[] {
    return unknownKeyWarnings(this.#declared.map(({ prefix, isOwn, bound }) => ({ prefix, isOwn, bound: bound() })));
  }

  close(): void {
    for (const { close } of this.#declared) close();
  }
}
