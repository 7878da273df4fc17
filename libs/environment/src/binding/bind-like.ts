import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import type { Snapshot } from '../properties/snapshot.js';
import { bind } from './bind.js';
import { isPlainObject } from './cursor.js';
import type { JsonSchema } from './shape.js';

/** What is set at or below a key, laid over `example` and converted to its types. */
export function bindLike(snapshot: Snapshot, key: string, example: unknown): unknown {
  const input = (): Record<string, unknown> => ({ ...schemaOf(example) });
  const schema: StandardSchemaV1 & StandardJSONSchemaV1 = {
    '~standard': {
      version: 1,
      vendor: 'nest-cloud-kubernetes',
      validate: (value) => ({ value }),
      jsonSchema: { input, output: input },
    },
  };
  return bind(snapshot, { prefix: key, schema }, example).value;
}

function schemaOf(example: unknown): JsonSchema {
  if (Array.isArray(example)) return { type: 'array', items: schemaOf(example[0]) };
  if (!isPlainObject(example))
    return ['number', 'boolean', 'string'].includes(typeof example) ? { type: typeof example } : {};
  const properties = Object.fromEntries(Object.entries(example).map(([name, member]) => [name, schemaOf(member)]));
  return { type: 'object', properties, additionalProperties: true };
}
