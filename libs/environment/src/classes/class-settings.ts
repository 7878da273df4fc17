import type { StandardSchemaV1 } from '@standard-schema/spec';
import { NestCloudError } from 'nest-cloud-kubernetes/core';
import type { JsonSchema } from '../binding/shape.js';
import { type Class, classPeers, type Member, membersOf } from './class-members.js';
import { classSchema, type ValidatedClass } from './class-schema.js';

const TYPES = {
  number: ['Number', 'isNumber', 'isInt', 'min', 'max', 'isPositive', 'isNegative'],
  boolean: ['Boolean', 'isBoolean'],
  string: ['String', 'isString'],
};

const schemas = new WeakMap<ValidatedClass, StandardSchemaV1>();

/** A class as a schema that tells the binder its keys and their types, through Standard JSON Schema. */
export function settingsSchema(declared: ValidatedClass): StandardSchemaV1 {
  const known = schemas.get(declared);
  if (known) return known;
  const $defs: Record<string, JsonSchema> = {};
  const numbers = new Map<Class, number>();
  // By reference, since a class may hold itself.
  const refer = (type: Class): JsonSchema => {
    if (!numbers.has(type)) $defs[numbers.set(type, numbers.size).size - 1] = groupOf(type, refer);
    return { $ref: `#/$defs/${numbers.get(type)}` };
  };
  const root = typeof declared === 'function' ? refer(declared) : { type: 'array', items: refer(declared[0]) };
  const standard = classSchema(declared, 'validateSync')['~standard'];
  const validate = (input: unknown): StandardSchemaV1.Result<unknown> => {
    const result = standard.validate(input) as StandardSchemaV1.Result<unknown>;
    if (!result.issues) freezeInstances(result.value);
    return result;
  };
  const schema = { '~standard': { ...standard, validate, jsonSchema: { input: () => ({ ...root, $defs }) } } };
  schemas.set(declared, schema);
  return schema;
}

function groupOf(type: Class, refer: (type: Class) => JsonSchema): JsonSchema {
  const defaults = new type() as Record<string, unknown>;
  const undecorated = Object.keys(defaults).map((name): Member => ({ name, rules: [], declared: undefined }));
  const members = new Map([...undecorated, ...membersOf(type)].map((member) => [member.name, member]));
  const properties: Record<string, JsonSchema> = {};
  const required: string[] = [];
  for (const [name, member] of members) {
    const has = (kind: string): boolean => member.rules.some((rule) => rule.type === kind);
    refuseAsync(type, member);
    const isList = member.declared === Array || member.rules.some((rule) => rule.each || rule.name === 'isArray');
    const one = has('nestedValidation') ? refer(nestedClass(type, name)) : scalarOf(member, defaults[name]);
    properties[name] = isList || Array.isArray(defaults[name]) ? { type: 'array', items: one } : one;
    if (defaults[name] === undefined && member.rules.length > 0 && !has('conditionalValidation')) required.push(name);
  }
  return { type: 'object', properties, required };
}

/** From the decorators, else the declared type, else the default: `port = 80` has no declared one. */
function scalarOf({ rules, declared }: Member, initial: unknown): JsonSchema {
  const choices = rules.find(({ name }) => name === 'isEnum' || name === 'isIn');
  // `isEnum` has the enum and then its values, `isIn` only the values.
  if (choices) return { enum: choices.constraints.at(-1) as unknown[] };
  const types = [declared, [initial].flat()[0]?.constructor] as ({ name: string } | undefined)[];
  for (const { name = '' } of [...rules, ...types.filter((type) => type !== undefined)]) {
    const [type] = Object.entries(TYPES).find(([, clues]) => clues.includes(name)) ?? [];
    if (type) return { type };
  }
  return {};
}

/** class-transformer tells what `@Type` names only by making one. */
function nestedClass(owner: Class, name: string): Class {
  const probe = classPeers().transformer.plainToInstance(owner, { [name]: {} }, { ignoreDecorators: true });
  const nested = (probe as Record<string, object | undefined>)[name]?.constructor as Class | undefined;
  if (nested && membersOf(nested).length > 0) return nested;
  throw new NestCloudError(
    'INVALID_ARGUMENT',
    `${owner.name}.${name} needs @Type(() => ItsClass) beside @ValidateNested().`,
  );
}

function refuseAsync(owner: Class, { name, rules }: Member): void {
  const storage = classPeers().validator.getMetadataStorage();
  if (!rules.some((rule) => storage.getTargetValidatorConstraints(rule.constraintCls).some((it) => it.async))) return;
  throw new NestCloudError(
    'CONFIG_SCHEMA_ASYNC',
    `${owner.name}.${name} has an asynchronous validator, but settings change in one tick. Check it where it is used.`,
  );
}

/** The binder freezes only plain data. */
function freezeInstances(value: unknown): void {
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value) || Object.isFrozen(value)) return;
  const isData = Array.isArray(value) || Object.getPrototypeOf(Object.getPrototypeOf(value) ?? value) === null;
  if (isData || membersOf(value.constructor as Class).length > 0)
    Object.values(Object.freeze(value)).forEach(freezeInstances);
}
