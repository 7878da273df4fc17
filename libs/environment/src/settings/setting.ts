import { type Duration, DURATION_FORMS, readDuration } from 'nest-cloud-kubernetes/core/internal';
import * as v from 'valibot';
import { readSize, SIZE_FORMS } from '../binding/size.js';

// The pieces of which the modules' settings are made. A description becomes that setting's line in the manual.

type Described<S extends v.GenericSchema> = v.GenericSchema<v.InferInput<S>, v.InferOutput<S>>;

/** The longest that Node's timers can wait. */
const MAX_DURATION_MS = 2 ** 31 - 1;

/** Gives milliseconds. */
export const duration: v.GenericSchema<Duration, number> = v.pipe(
  v.union([v.number(), v.string()]),
  v.metadata({ format: 'duration' }),
  v.transform(readDuration),
  v.number(`must be ${DURATION_FORMS}`),
  v.maxValue(MAX_DURATION_MS, 'must be under 24 days'),
);

/** As `duration`, where zero would make a loop spin or every attempt time out. */
export const positiveDuration: v.GenericSchema<Duration, number> = v.pipe(
  duration,
  v.minValue(1, 'must be at least 1 ms'),
);

/** Gives bytes. */
export const size: v.GenericSchema<number | string, number> = v.pipe(
  v.union([v.number(), v.string()]),
  v.metadata({ format: 'bytes' }),
  v.transform((written) => readSize(String(written))),
  v.number(`must be ${SIZE_FORMS}`),
);

export function integer(min: number, max = Number.MAX_SAFE_INTEGER): v.GenericSchema<number> {
  return v.pipe(v.number(), v.integer(), v.minValue(min), v.maxValue(max));
}

/** A setting with a default. */
export function setting<S extends v.GenericSchema>(
  schema: S,
  fallback: v.InferInput<S>,
  description: string,
): v.OptionalSchema<Described<S>, NonNullable<v.InferInput<S>>> {
  // Outside, since the JSON Schema of a pipe's input leaves out all that follows a transform.
  return v.pipe(
    v.optional<Described<S>, NonNullable<v.InferInput<S>>>(schema, fallback as NonNullable<v.InferInput<S>>),
    v.description(description),
  );
}

/** A setting without a default. */
export function optional<S extends v.GenericSchema>(
  schema: S,
  description: string,
): v.OptionalSchema<Described<S>, undefined> {
  return v.pipe(v.optional<Described<S>>(schema), v.description(description));
}

/** A group of settings, none of them required. */
export function group<E extends v.ObjectEntries>(
  entries: E,
): v.OptionalSchema<v.ObjectSchema<E, undefined>, v.InferInput<v.ObjectSchema<E, undefined>>> {
  return v.optional(v.object(entries), {} as v.InferInput<v.ObjectSchema<E, undefined>>);
}
