import type { Readable } from 'node:stream';
import type { StandardSchemaV1 } from '@standard-schema/spec';

/** What `typed<T>()` gives. */
export interface Typed<T> extends StandardSchemaV1<T> {
  readonly '~standard': StandardSchemaV1.Props<T> & { readonly vendor: 'nest-cloud-kubernetes' };
}

type Method = (...args: never[]) => unknown;

/** An instance without its methods, which an object literal can stand for. */
export type DataOf<T> = T extends readonly (infer Item)[]
  ? readonly DataOf<Item>[]
  : { [Key in keyof T as T[Key] extends Method ? never : Key]: T[Key] };

/** What JSON makes of a value. */
type Parsed<T> = T extends bigint
  ? number | string
  : T extends { toJSON(): infer Json }
    ? Json
    : T extends readonly (infer Item)[]
      ? number extends T['length']
        ? Parsed<Item>[]
        : { [Index in keyof T]: Parsed<T[Index]> }
      : T extends ReadonlyMap<unknown, unknown> | ReadonlySet<unknown>
        ? Record<string, never>
        : T extends Method
          ? undefined
          : T extends object
            ? { [Key in keyof T]: Parsed<T[Key]> }
            : T;

/**
 * What arrives of a `T` that no schema converts: a Date is its text. Express sends a returned `null` as no body at all.
 * A type that JSON keeps as it is keeps its name.
 */
export type Received<T, Type = undefined> = Type extends 'text' | 'binary'
  ? T
  : unknown extends T
    ? T
    : [T] extends [Uint8Array | Readable]
      ? T
      : ([T] extends [Parsed<T>] ? T : Parsed<T>) | (null extends T ? undefined : never);

/** Express sends `false` and `'false'` alike, so without a schema the route has to say which it is. */
export type NeedsResponseType<Response, Type> = [Response, Type] extends [Typed<infer T>, undefined]
  ? [Extract<T, number | boolean | bigint>] extends [never]
    ? unknown
    : unknown extends T
      ? unknown
      : { readonly "A number or boolean needs a schema, or responseType: 'json'": never }
  : unknown;
