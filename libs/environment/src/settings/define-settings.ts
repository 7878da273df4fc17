import type { StandardSchemaV1 } from '@standard-schema/spec';
import { toStandardJsonSchema } from '@valibot/to-json-schema';
import type { GenericSchema } from 'valibot';

export interface SettingsNotes {
  /** Spring's keys under the prefix that mean nothing here, each with the reason. Keys below one count too. */
  readonly ignored?: Readonly<Record<string, string>>;
  /** Keys under the prefix that another module binds. */
  readonly elsewhere?: readonly string[];
  /** Set where the prefix is shared with the user's own keys, so that unknown ones are not reported. */
  readonly shared?: boolean;
}

/** A module's own settings. They are bound like a user's, and keys that fit nowhere are reported. */
export interface Settings<Options, T> {
  readonly prefix: string;
  readonly schema: StandardSchemaV1<unknown, T>;
  readonly notes: SettingsNotes;
  /** Only carries the type of the module's options. */
  readonly options?: () => Options;
}

export type OptionsOf<S> = S extends Settings<infer Options, unknown> ? Options : never;
export type ValueOf<S> = S extends Settings<unknown, infer T> ? T : never;

export function defineSettings<Options, T>(
  prefix: string,
  schema: GenericSchema<Options, T>,
  notes: SettingsNotes = {},
): Settings<Options, T> {
  return { prefix, schema: toStandardJsonSchema(schema), notes };
}
