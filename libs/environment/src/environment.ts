import type { Live } from 'nest-cloud-kubernetes/core';
import type { Observable } from 'rxjs';
import type { OutputOf, Schema } from './classes/class-schema.js';
import type { Bindable } from './binding/bind.js';
import type { Origin } from './properties/origin.js';

export interface EnvironmentStatus {
  /** Whether the values are only the last good ones, because an edit was refused or a source is out of reach. */
  readonly stale: boolean;
  /** Why the latest edit was refused, until a good one follows. */
  readonly refusal: string | undefined;
  readonly lastReload: { readonly at: Date; readonly keys: readonly string[] } | undefined;
  readonly reloads: number;
  readonly refusals: number;
  /** The layers, from lowest to highest. */
  readonly sources: readonly string[];
}

/** Every setting, from every source. Keys may be spelt in any relaxed form, and `spring.` is read as `nest.`. */
export abstract class Environment {
  /** The active profiles, from lowest to highest. */
  abstract readonly profiles: readonly string[];
  /** The keys whose values a reload changed, as they are written. By then every value has changed. */
  abstract readonly changes: Observable<readonly string[]>;
  abstract readonly status: EnvironmentStatus;

  /** The key's text, with its placeholders resolved. */
  abstract get(key: string): string | undefined;
  /** The key, or the keys below it, as the schema's type. Throws `CONFIG_INVALID`, unless an edit has broken a read that worked: that keeps its last value. */
  abstract get<S extends Schema>(key: string, schema: S): OutputOf<S>;

  /** Which source gave the key its value, and which it overrode. */
  abstract origin(key: string): Origin | undefined;

  /** The keys that files, mounts, ConfigMaps, Secrets and arguments set, sorted. */
  abstract keys(): string[];

  /** Binds a definition for the life of the app, with `options` below every source. A reload that breaks it is refused. */
  abstract bind<T>(definition: Bindable<T>, options?: object): Live<T>;

  /** Reads every source again now, and gives the changed keys. Rejects if one is refused; the others still apply. */
  abstract refresh(): Promise<readonly string[]>;
}
