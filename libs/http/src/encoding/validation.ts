import type { StandardSchemaV1 } from '@standard-schema/spec';
import { type ErrorCode, quote } from 'nest-cloud-kubernetes/core/internal';
import { classSchema, isValidatedClass, type Schema } from 'nest-cloud-kubernetes/environment/internal';
import { type CallTrace, ServiceCallError } from 'nest-cloud-kubernetes/loadbalancer/internal';

const MAX_NAMED_ISSUES = 5;
const READ_ISSUES = "The error's issues say how.";

/** A body, query or answer does not fit the route's schema. */
export class SchemaError extends ServiceCallError {
  // Private, because a schema's messages may quote the values that it refused.
  readonly #issues: readonly StandardSchemaV1.Issue[];

  constructor(
    code: ErrorCode,
    subject: string,
    issues: readonly StandardSchemaV1.Issue[],
    trace: CallTrace,
    remedy = READ_ISSUES,
  ) {
    const places = [...new Set(issues.slice(0, MAX_NAMED_ISSUES).map(placeOf))].join(', ');
    super(code, `${subject} does not fit its schema at ${places}. ${remedy}`, trace);
    this.#issues = issues;
  }

  get issues(): readonly StandardSchemaV1.Issue[] {
    return this.#issues;
  }
}

function placeOf(issue: StandardSchemaV1.Issue): string {
  const keys = keysOf(issue);
  return keys.length > 0 ? quote(keys.map(String).join('.')) : 'the top';
}

export function keysOf({ path = [] }: StandardSchemaV1.Issue): PropertyKey[] {
  return Array.from(path, (step) => (typeof step === 'object' ? step.key : step));
}

export type Outcome = StandardSchemaV1.Result<unknown>;
export type Check = (value: unknown) => Outcome | Promise<Outcome>;

interface ZodSchema {
  safeParseAsync?(value: unknown): Promise<{ data?: unknown; error?: StandardSchemaV1.FailureResult }>;
}

/** The vendor of `typed<T>()`. */
export const UNCHECKED = 'nest-cloud-kubernetes';

/** Gives nothing where there is nothing to check. */
export function checkOf(declared: Schema | undefined): Check | undefined {
  if (!declared) return undefined;
  const schema = isValidatedClass(declared) ? classSchema(declared, 'validate') : declared;
  const standard = schema['~standard'];
  if (standard.vendor === UNCHECKED) return undefined;
  const zod = schema as ZodSchema;
  if (!zod.safeParseAsync) return (value) => standard.validate(value);
  // Zod's Standard `validate` drops the promise of an asynchronous check, whose rejection would end the process.
  return async (value) => {
    const { data, error } = await zod.safeParseAsync!(value);
    return error ? { issues: error.issues } : { value: data };
  };
}

/** A class is shared with the server, whose pipe applies its `@Transform`s: they must not be applied here as well. */
export function argumentCheckOf(declared: Schema | undefined): Check | undefined {
  const check = checkOf(declared);
  if (!check || !isValidatedClass(declared)) return check;
  return async (value) => {
    const outcome = await check(value);
    return outcome.issues ? outcome : { value };
  };
}
