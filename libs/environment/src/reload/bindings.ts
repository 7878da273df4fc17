import type { Live, Log } from 'nest-cloud-kubernetes/core/internal';
import { bind, type Bindable, type Bound } from '../binding/bind.js';
import { LiveBinding, type PreparedChange } from '../binding/live-binding.js';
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
  readonly binding: Pick<LiveBinding<unknown>, 'bound' | 'prepare' | 'close'>;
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
    const bindTo = (from: Snapshot, previous?: Bound<T>): Bound<T> => {
      if (!('notes' in definition)) refuseUnreadKeys(from, prefix);
      const bound = bind(from, definition, options, previous);
      if ('notes' in definition) this.strayKeys.report(definition, bound.unused);
      return bound;
    };
    const binding = new LiveBinding(snapshot, bindTo, this.isStale, this.log);
    this.#declared.push({ prefix, isOwn: 'notes' in definition, binding });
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
    for (const { binding, ...definition } of this.#declared) {
      await pause();
      const id = idOf(definition.prefix);
      const isEdited = edited.some(({ property }) => depthBelow(property, id) >= 0);
      if (!isEdited && !definition.isOwn) refuseUnreadKeys(next, definition.prefix);
      const change = binding.prepare(isEdited ? next : undefined);
      changes.push(change);
      before.push({ ...definition, bound: binding.bound });
      after.push({ ...definition, bound: change.bound });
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
    return unknownKeyWarnings(this.#declared.map(({ binding, ...rest }) => ({ ...rest, bound: binding.bound })));
  }

  close(): void {
    for (const { binding } of this.#declared) binding.close();
  }
}
