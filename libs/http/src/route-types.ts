import type { Readable } from 'node:stream';
import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Duration } from 'nest-cloud-kubernetes/core';
import type { OutputOf, Schema } from 'nest-cloud-kubernetes/environment';
import type { ServiceCallError } from 'nest-cloud-kubernetes/loadbalancer';
import type { ResponseError } from './errors.js';
import type { FullResponse } from './exchange.js';
import type { PathParams } from './path-params.js';
import type { DataOf, NeedsResponseType, Received, Typed } from './received.js';

export type BodyType = 'json' | 'text' | 'form' | 'multipart';
export type ResponseType = 'json' | 'text' | 'binary' | 'stream';

export type Scalar = string | number | boolean | bigint | Date;
type Field = Scalar | readonly Field[] | { readonly [name: string]: Field } | null | undefined;
/** A list repeats its name, and an object's members go in brackets. `undefined` and `null` are left out. */
export type Query = Readonly<Record<string, Field>> | URLSearchParams;
export type RequestHeaders = Readonly<Record<string, string | number | readonly string[] | undefined>>;

export type MaybeSchema = Schema | undefined;

/** What a route takes from its client unless it says otherwise. */
export interface SharedOptions {
  readonly headers?: RequestHeaders;
  /** Replaces the service's overall limit. */
  readonly timeout?: Duration;
  /** The most that is read into memory: bytes, or a size such as `'1MB'`. The default is 64 MB. */
  readonly maxResponseSize?: number | string;
  /** Whether a redirect within the service is followed, as it is by default. One to another host never is. */
  readonly followRedirects?: boolean;
  /** Makes your own error of an answer that is not 2xx. Return nothing to keep the `ResponseError`. */
  readonly decodeError?: (error: ResponseError) => Error | undefined | Promise<Error | undefined>;
}

export interface RouteOptions<
  Response extends MaybeSchema = MaybeSchema,
  Body extends MaybeSchema = MaybeSchema,
  QuerySchema extends MaybeSchema = MaybeSchema,
  Type extends ResponseType | undefined = ResponseType | undefined,
  Dismiss extends boolean = boolean,
  Full extends boolean = boolean,
> extends SharedOptions {
  readonly response?: Response;
  readonly body?: Body;
  readonly query?: QuerySchema;
  /** The lists in the query that are joined instead of repeated: `{ ids: ',' }` sends `ids=1,2`. */
  readonly querySeparators?: Readonly<Record<string, ',' | ' ' | '|'>>;
  /** Unset, the body's own type decides, and plain data is JSON. */
  readonly bodyType?: BodyType;
  /** Unset, the answer's content type decides. */
  readonly responseType?: Type;
  /** Gives `undefined` for a 404. */
  readonly dismiss404?: Dismiss;
  /** Gives `{ status, headers, body }`. */
  readonly fullResponse?: Full;
  /** Whether a request that may have arrived can be sent again. Unset, all but POST and PATCH can. */
  readonly idempotent?: boolean;
  /** `false` keeps a GET from going to a second pod as soon as its first has stalled. */
  readonly backup?: boolean;
}

export interface WithFallback<Arguments, Result> {
  /** Answers in place of a service that is out of reach, too slow, cut off by its breaker, or says 5xx. */
  readonly fallback?: (error: ServiceCallError, call: Arguments) => Result | Promise<Result>;
}

type InputOf<S> = S extends StandardSchemaV1 ? StandardSchemaV1.InferInput<S> : DataOf<OutputOf<S>>;

type BodyPart<S, Otherwise> = S extends Schema
  ? undefined extends InputOf<S>
    ? { readonly body?: InputOf<S> }
    : { readonly body: InputOf<S> }
  : { readonly body?: Otherwise };

type QueryPart<S> = S extends Schema
  ? object extends InputOf<S>
    ? { readonly query?: InputOf<S> }
    : { readonly query: InputOf<S> }
  : { readonly query?: Query };

export interface CallOptions {
  readonly headers?: RequestHeaders;
  readonly signal?: AbortSignal;
  readonly timeout?: Duration;
}

/** `AnyBody` is what the method takes without a schema. */
export type ArgumentsOf<Path extends string, Body, QuerySchema, AnyBody> = PathParams<Path> &
  BodyPart<Body, AnyBody> &
  QueryPart<QuerySchema> &
  CallOptions;

/** The arguments of any route. */
export interface CallArguments extends CallOptions {
  readonly params?: Readonly<Record<string, unknown>>;
  readonly query?: unknown;
  readonly body?: unknown;
}

interface Decoded {
  json: unknown;
  text: string;
  binary: Buffer;
  stream: Readable;
}

type BodyOf<Response, Type> =
  Response extends Typed<infer T>
    ? Received<T, Type>
    : Response extends Schema
      ? OutputOf<Response>
      : Type extends ResponseType
        ? Decoded[Type]
        : unknown;

export type ResultOf<Response, Type, Dismiss, Full> =
  | (Full extends true ? FullResponse<BodyOf<Response, Type>> : BodyOf<Response, Type>)
  | (Dismiss extends true ? undefined : never);

/** A member of a client. Its argument may be left out when nothing in it is required. */
export type Route<Arguments, Result> = (
  ...call: object extends Arguments ? [call?: Arguments] : [call: Arguments]
) => Promise<Result>;

/** `get`, `post` and the others. */
export type RouteMaker<AnyBody, FullByDefault extends boolean = false> = <
  Path extends string,
  Response extends MaybeSchema = undefined,
  Body extends ([AnyBody] extends [never] ? undefined : MaybeSchema) = undefined,
  QuerySchema extends MaybeSchema = undefined,
  Type extends ResponseType | undefined = undefined,
  Dismiss extends boolean = false,
  Full extends boolean = FullByDefault,
>(
  path: Path,
  options?: RouteOptions<Response, Body, QuerySchema, Type, Dismiss, Full> &
    NoInfer<NeedsResponseType<Response, Type>> &
    WithFallback<
      NoInfer<ArgumentsOf<Path, Body, QuerySchema, AnyBody>>,
      NoInfer<ResultOf<Response, Type, Dismiss, Full>>
    >,
) => Route<NoInfer<ArgumentsOf<Path, Body, QuerySchema, AnyBody>>, NoInfer<ResultOf<Response, Type, Dismiss, Full>>>;
