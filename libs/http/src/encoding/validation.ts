import type { StandardSchemaV1 } from '@standard-schema/spec';
import { type ErrorCode, quote } from 'nest-cloud-kubernetes/core/internal';
import { type CallTrace, ServiceCallError } from 'nest-cloud-kubernetes/loadbalancer/internal';

const MAX_NAMED_ISSUES = 5;

/** A body, query or answer does not fit the route's schema. */
export class SchemaError extends ServiceCallError {
  // Private, because a schema's messages may quote the values that it refused.
  readonly #issues: readonly StandardSchemaV1.Issue[];

  constructor(code: ErrorCode, subject: string, issues: readonly StandardSchemaV1.Issue[], trace: CallTrace) {
    const places = [...new Set(issues.slice(0, MAX_NAMED_ISSUES).map(placeOf))].join(', ');
    super(code, `${subject} does not fit its schema at ${places}. The error's issues say how.`, trace);
    this.#issues = issues;
  }

  get issues(): readonly StandardSchemaV1.Issue[] {
    return this.#issues;
  }
}

function placeOf({ path = [] }: StandardSchemaV1.Issue): string {
  const keys = path.map((step) => String(typeof step === 'object' ? step.key : step));
  return keys.length > 0 ? quote(keys.join('.')) : 'the top';
}

/** Gives a promise only if the schema does. */
export function validate(
  schema: StandardSchemaV1,
  value: unknown,
  refuse: (issues: readonly StandardSchemaV1.Issue[]) => Error,
): unknown {
  const accept = (result: StandardSchemaV1.Result<unknown>): unknown => {
    if (result.issues) throw refuse(result.issues);
    return result.value;
  };
  const result = schema['~standard'].validate(value);
  return 'then' in result ? result.then(accept) : accept(result);
}
