import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { ValidationError } from 'class-validator';
import { type Class, classPeers, membersOf } from './class-members.js';

/** A class with class-validator's decorators, or `[Class]` for a list of them. */
export type ValidatedClass<T extends object = object> = (new () => T) | readonly [new () => T];

/** A Standard Schema (Zod, Valibot, ArkType), or a class-validator class. */
export type Schema = StandardSchemaV1 | ValidatedClass;

/** What a schema gives. */
export type OutputOf<S> = S extends StandardSchemaV1
  ? StandardSchemaV1.InferOutput<S>
  : S extends readonly [new () => infer Item]
    ? Item[]
    : S extends new () => infer Instance
      ? Instance
      : never;

type Path = readonly PropertyKey[];
type Issue = StandardSchemaV1.Issue & { readonly expected?: string };

/** ArkType's schemas are functions too, and nestjs-zod's classes are Standard Schemas. */
export function isValidatedClass(schema: unknown): schema is ValidatedClass {
  const type: unknown = Array.isArray(schema) && schema.length === 1 ? schema[0] : schema;
  return (
    typeof type === 'function' && 'prototype' in type && !('~standard' in type) && membersOf(type as Class).length > 0
  );
}

/** Does what Nest's ValidationPipe does with `transform`. `validateSync` skips asynchronous validators. */
export function classSchema(declared: ValidatedClass, run: 'validate' | 'validateSync'): StandardSchemaV1 {
  const { validator, transformer } = classPeers();
  const isList = typeof declared !== 'function';
  const type = isList ? declared[0] : declared;
  const validate: StandardSchemaV1['~standard']['validate'] = (input) => {
    const items: unknown = isList ? input : [input];
    if (!Array.isArray(items) || !items.every(isRecord)) {
      return { issues: [{ message: isList ? 'must be a list of objects' : 'must be an object' }] };
    }
    const instances = transformer.plainToInstance(type, items);
    const conclude = (errors: ValidationError[][]): StandardSchemaV1.Result<unknown> => {
      const issues = instances.flatMap((instance, i) => {
        const path = isList ? [i] : [];
        return [...issuesOf(errors[i]!, path), ...missingBigints(instance, path)];
      });
      return issues.length > 0 ? { issues } : { value: isList ? instances : instances[0] };
    };
    return run === 'validate'
      ? Promise.all(instances.map((instance) => validator.validate(instance))).then(conclude)
      : conclude(instances.map((instance) => validator.validateSync(instance)));
  };
  return { '~standard': { version: 1, vendor: 'class-validator', validate } };
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function issuesOf(errors: readonly ValidationError[], above: Path): Issue[] {
  return errors.flatMap(({ target, property, constraints = {}, children = [] }) => {
    const path = property === undefined ? above : [...above, Array.isArray(target) ? Number(property) : property];
    return [...Object.values(constraints).map((message) => ({ message, path })), ...issuesOf(children, path)];
  });
}

/** class-validator has no decorator for a bigint, so `id: bigint` would hold whatever came. */
function missingBigints(value: unknown, above: Path): Issue[] {
  if (Array.isArray(value)) return value.flatMap((item, i) => missingBigints(item, [...above, i]));
  if (!isRecord(value) || typeof value.constructor !== 'function') return [];
  return membersOf(value.constructor as Class).flatMap(({ name, declared }) => {
    const [member, path] = [value[name], [...above, name]];
    const isMissing = declared === BigInt && member != null && typeof member !== 'bigint';
    return isMissing ? [{ message: 'must be a bigint', expected: 'bigint', path }] : missingBigints(member, path);
  });
}
