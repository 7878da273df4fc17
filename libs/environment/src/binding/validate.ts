import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import { messageOf, NestCloudError, quote } from 'nest-cloud-kubernetes/core/internal';
import { runZod } from 'nest-cloud-kubernetes/runtime/internal';
import { isValidatedClass } from '../classes/class-schema.js';
import { settingsSchema } from '../classes/class-settings.js';
import type { Path } from '../properties/key.js';
import { type JsonSchema, Shape } from './shape.js';

export interface Issue {
  readonly path: Path;
  readonly message: string;
  /** Whether the value is known to have the right type, and to break only a rule. Valibot says so. */
  readonly hasRightType?: boolean;
}

/** Refuses what callers without types may pass, such as a default as they would to `ConfigService.get`. */
export function requireSchema(schema: unknown, prefix: string): StandardSchemaV1 {
  if ((schema as Partial<StandardSchemaV1> | undefined)?.['~standard']) return schema as StandardSchemaV1;
  if (isValidatedClass(schema)) return settingsSchema(schema);
  throw new NestCloudError(
    'INVALID_ARGUMENT',
    `${quote(prefix)} needs a Standard Schema, such as one of zod, Valibot or ArkType, or a class with ` +
      'decorators of class-validator. A default goes into the schema.',
  );
}

/** Runs a schema. A transform that throws is an issue like any other. */
export function validate<T>(
  schema: StandardSchemaV1<unknown, T>,
  input: unknown,
  prefix: string,
): { value: T; issues?: undefined } | { issues: Issue[] } {
  let result;
  try {
    result = runZod(schema, input) ?? schema['~standard'].validate(input);
  } catch (error) {
    return { issues: [{ path: [], message: messageOf(error) }] };
  }
  if ('then' in result) {
    result.then(undefined, () => {});
    throw new NestCloudError(
      'CONFIG_SCHEMA_ASYNC',
      `The schema of ${quote(prefix)} is asynchronous, but settings change in one tick. ` +
        'Keep only synchronous checks in it, and make the others where the value is used.',
    );
  }
  if (!result.issues) return { value: result.value };
  const partOf = (step: PropertyKey | StandardSchemaV1.PathSegment): string | number => {
    const key = typeof step === 'object' ? step.key : step;
    return typeof key === 'number' ? key : String(key);
  };
  return {
    issues: Array.from(result.issues, (issue) => ({
      path: Array.from(issue.path ?? [], partOf),
      message: issue.message,
      hasRightType: 'kind' in issue && issue.kind === 'validation',
    })),
  };
}

const declaredShapes = new WeakMap<StandardSchemaV1, Shape>();

/** The shape that a schema declares through Standard JSON Schema, if it does. */
export function declaredShape(schema: StandardSchemaV1): Shape | undefined {
  const converter = (schema['~standard'] as Partial<StandardJSONSchemaV1.Props>).jsonSchema;
  if (converter && !declaredShapes.has(schema)) {
    // What JSON Schema cannot express, such as a Date, is to be bound as text. Each library has its own word for that.
    const libraryOptions = {
      unrepresentable: 'any',
      errorMode: 'ignore',
      fallback: ({ base }: { base: unknown }) => base,
    };
    const root = converter.input({ target: 'draft-2020-12', libraryOptions }) as JsonSchema;
    declaredShapes.set(schema, new Shape([root], root));
  }
  return declaredShapes.get(schema);
}
