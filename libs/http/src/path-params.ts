// The names in a path, for the compiler. `tokensOf` reads the same syntax when the app boots.

// prettier-ignore
type Punctuation =
  | '/' | '.' | '-' | ':' | '*' | '(' | ')' | '{' | '}' | '[' | ']' | '?' | '\\' | ',' | ';' | '=' | '@' | '~' | '!' | '&'
  | '+' | "'" | '%' | ' ' | '|' | '^';

/** `[name, what follows it]` */
type Name<Text, Read extends string = ''> = Text extends `"${infer Quoted}"${infer Rest}`
  ? [Quoted, Rest]
  : Text extends `${infer Next}${infer Rest}`
    ? Next extends Punctuation
      ? [Read, Text]
      : Name<Rest, `${Read}${Next}`>
    : [Read, ''];

/** Skips Fastify's pattern in `:id(^\\d+)`, and the colon of the custom method in `:id:cancel`. */
type AfterName<Text, Open extends 0[] = []> = Open extends [0, ...infer Outer extends 0[]]
  ? Text extends `\\${string}${infer Rest}`
    ? AfterName<Rest, Open>
    : Text extends `${infer Next}${infer Rest}`
      ? AfterName<Rest, Next extends '(' ? [0, ...Open] : Next extends ')' ? Outer : Open>
      : ''
  : Text extends `(${infer Rest}`
    ? AfterName<Rest, [0]>
    : Text extends `::${infer Rest}` | `:${infer Rest}`
      ? Text extends `::${string}`
        ? Text
        : Rest
      : Text;

type Value = string | number | bigint;
type Segments = Value | readonly Value[];

interface Found<Key = string, Takes = unknown, Optional = boolean> {
  name: Key;
  takes: Takes;
  optional: Optional;
}

/** `Braces` has an entry for each open one, and `Last` is the character before `Text`. */
type Scan<Text, Braces extends 0[] = [], Last = '/', All = never> = Text extends `${infer Next}${infer Rest}`
  ? Text extends `\\${string}${infer Tail}`
    ? Scan<Tail, Braces, '\\', All>
    : Text extends `::${infer Tail}`
      ? Scan<Tail, Braces, ':', All>
      : Next extends ':' | '*'
        ? Name<Rest> extends [infer Key, infer Tail]
          ? Scan<AfterName<Tail>, Braces, ':', All | Named<Next, Key, Tail, Braces, Last>>
          : never
        : Scan<Rest, Next extends '{' ? [0, ...Braces] : Next extends '}' ? Closed<Braces> : Braces, Next, All>
  : All;

type Closed<Braces> = Braces extends [0, ...infer Outer extends 0[]] ? Outer : [];

type Named<Sign, Key, Tail, Braces, Last> = Sign extends '*'
  ? Key extends ''
    ? Found<'*', Segments, Tail extends '' | ')' ? true : false>
    : Found<Key, Segments, Braces extends [] ? false : true>
  : Key extends '' | `${number}${string}`
    ? never
    : Found<Key, Value, Braces extends [] ? IsOptional<Tail, Last> : true>;

type IsOptional<Tail, Last> = Tail extends '?'
  ? true
  : Tail extends ''
    ? Last extends Punctuation | '_'
      ? false
      : true
    : false;

type ObjectOf<All extends Found> = {
  readonly [One in All as One['optional'] extends true ? never : One['name']]: One['takes'];
} & { readonly [One in All as One['optional'] extends true ? One['name'] : never]?: One['takes'] };

type PartOf<All> = [All] extends [never]
  ? { readonly params?: never }
  : [All] extends [Found<string, unknown, true>]
    ? { readonly params?: Flat<ObjectOf<All>> }
    : { readonly params: Flat<ObjectOf<Extract<All, Found>>> };

type Flat<T> = { [Key in keyof T]: T[Key] } & {};

/** The `params` of a call to `Path`. */
export type PathParams<Path extends string> = string extends Path
  ? { readonly params?: Readonly<Record<string, Segments | undefined>> }
  : PartOf<Scan<Path>>;
