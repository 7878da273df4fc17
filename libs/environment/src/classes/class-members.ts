import { createRequire } from 'node:module';
import type * as Transformer from 'class-transformer';
import type * as Validator from 'class-validator';
import { peerMissing } from 'nest-cloud-kubernetes/core/internal';

export type Class = new () => object;
type Rule = ReturnType<Validator.MetadataStorage['getTargetValidationMetadatas']>[number];

/** A property of a class-validator class. */
export interface Member {
  readonly name: string;
  readonly rules: readonly Rule[];
  /** As `emitDecoratorMetadata` recorded it: `Object` for a union, or for a type that was left to inference. */
  readonly declared: unknown;
}

/** Both are optional peers, and `defineConfig` cannot await an import. */
export function classPeers(): { validator: typeof Validator; transformer: typeof Transformer } {
  const require = createRequire(import.meta.url);
  try {
    return {
      validator: require('class-validator') as typeof Validator,
      transformer: require('class-transformer') as typeof Transformer,
    };
  } catch (cause) {
    return peerMissing('A class in place of a schema', 'class-validator class-transformer', cause);
  }
}

const known = new WeakMap<object, Member[]>();

/** The properties that have a decorator of class-validator, inherited ones too. */
export function membersOf(type: Class): readonly Member[] {
  let members = known.get(type);
  if (members) return members;
  const storage = classPeers().validator.getMetadataStorage();
  const byName = storage.groupByPropertyName(storage.getTargetValidationMetadatas(type, '', false, false));
  members = Object.entries(byName).map(([name, rules]) => {
    const declared: unknown = Reflect.getMetadata('design:type', type.prototype as object, name);
    return { name, rules, declared };
  });
  known.set(type, members);
  return members;
}
