import type { StandardSchemaV1 } from '@standard-schema/spec';
import { expectPrivateMember } from './private-member.js';

interface ZodPayload<T> {
  readonly value: T;
  readonly issues: unknown[];
}

interface ZodSchema<T> {
  readonly _zod?: {
    run?(payload: ZodPayload<unknown>, context: { async: true }): ZodPayload<T> | Promise<ZodPayload<T>>;
  };
}

const checked = new WeakSet<object>();

/**
 * Zod's Standard `validate` makes a synchronous attempt first and drops the promise of an asynchronous check, whose
 * rejection would end the process. It also turns a transform's error into a promise. So a zod schema is run directly,
 * and `validate` is left only to word the issues.
 */
export function runZod<T>(
  schema: StandardSchemaV1<unknown, T>,
  value: unknown,
): { value: T; issues?: undefined } | Promise<unknown> | undefined {
  checkZod(schema);
  const result = (schema as ZodSchema<T>)._zod?.run?.({ value, issues: [] }, { async: true });
  if (!result || 'then' in result) return result;
  return result.issues.length === 0 ? { value: result.value } : undefined;
}

/** A definition's schema first runs at boot. Zod 3, which has `_parse`, is left to its Standard `validate`. */
function checkZod(schema: StandardSchemaV1): void {
  if (schema['~standard'].vendor !== 'zod' || '_parse' in schema || checked.has(schema)) return;
  checked.add(schema);
  const holds = typeof (schema as ZodSchema<unknown>)._zod?.run === 'function';
  expectPrivateMember(holds, "zod's _zod.run", 'a transform that throws is taken for an asynchronous schema');
}
