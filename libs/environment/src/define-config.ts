import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Live } from 'nest-cloud-kubernetes/core';
import { requireSchema } from './binding/validate.js';
import type { OutputOf, Schema } from './classes/class-schema.js';

export interface ConfigDefinition<T = unknown> {
  readonly prefix: string;
  readonly schema: StandardSchemaV1<unknown, T>;
  /** Injects this definition's `LiveConfig`, once it is listed in a module's `schemas`. */
  readonly token: symbol;
}

/** The current, validated and frozen values of a definition. */
export type LiveConfig<D> = D extends ConfigDefinition<infer T> ? Live<T> : never;

/** Describes the keys under `prefix` with a Standard Schema or a class-validator class. Text is converted to the types that it wants. */
export function defineConfig<S extends Schema>(prefix: string, declared: S): ConfigDefinition<OutputOf<S>> {
  const schema = requireSchema(declared, prefix) as StandardSchemaV1<unknown, OutputOf<S>>;
  // Nest prints a token that it cannot resolve, so this one carries the remedy.
  const token = Symbol(`config "${prefix}": list its definition in ConfigMapModule.forRoot({ schemas })`);
  return Object.freeze({ prefix, schema, token });
}
