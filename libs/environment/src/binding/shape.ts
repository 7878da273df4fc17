import { idOf } from '../properties/key.js';

/** The parts of JSON Schema that say what to bind. */
export interface JsonSchema {
  type?: string | string[];
  format?: string;
  const?: unknown;
  enum?: unknown[];
  properties?: Record<string, JsonSchema>;
  required?: string[];
  additionalProperties?: JsonSchema | boolean;
  patternProperties?: Record<string, JsonSchema>;
  items?: JsonSchema | boolean;
  prefixItems?: JsonSchema[];
  anyOf?: JsonSchema[];
  oneOf?: JsonSchema[];
  allOf?: JsonSchema[];
  $ref?: string;
}

export interface Field {
  readonly name: string;
  readonly shape: Shape;
  readonly required: boolean;
}

/** What a schema wants at one place: all its alternatives there. Children are made on demand, as schemas may recurse. */
export class Shape {
  /** Takes anything, so the value is bound as it was written. */
  readonly open: boolean;
  /** Whether any text will do, not only some choices. */
  readonly wantsText: boolean;
  readonly choices: readonly unknown[];
  readonly format: string | undefined;
  readonly #types: ReadonlySet<string>;
  readonly #alternatives: readonly JsonSchema[];
  readonly #root: JsonSchema;
  #fields: Map<string, Field> | undefined;
  #hasDottedFields: boolean | undefined;
  #values: Shape | undefined;
  readonly #items: Shape[] = [];

  constructor(schemas: readonly JsonSchema[], root: JsonSchema) {
    this.#root = root;
    this.#alternatives = schemas.flatMap((schema) => alternativesOf(schema, root, new Set()));
    this.#types = new Set(this.#alternatives.flatMap(typesOf));
    this.open = this.#alternatives.some((schema) => typesOf(schema).length === 0);
    this.wantsText = this.#alternatives.some(
      (schema) => typesOf(schema).includes('string') && choicesOf(schema).length === 0,
    );
    this.choices = this.#alternatives.flatMap(choicesOf);
    this.format = this.#alternatives.find((schema) => schema.format)?.format;
  }

  wants(type: 'string' | 'number' | 'boolean' | 'null' | 'array' | 'object'): boolean {
    return this.#types.has(type) || (type === 'number' && this.#types.has('integer'));
  }

  /** Whether keys that it does not name are an error. */
  get strict(): boolean {
    return this.#alternatives.every((schema) => schema.additionalProperties === false);
  }

  /** The named members, by their relaxed names. */
  get fields(): ReadonlyMap<string, Field> {
    if (this.#fields) return this.#fields;
    this.#fields = new Map();
    const groups = this.#alternatives.filter((schema) => schema.properties);
    for (const name of new Set(this.#alternatives.flatMap((schema) => Object.keys(schema.properties ?? {})))) {
      const shape = this.#child((schema) => Object.getOwnPropertyDescriptor(schema.properties ?? {}, name)?.value);
      this.#fields.set(idOf(name), {
        name,
        shape,
        required: groups.every((schema) => schema.required?.includes(name)),
      });
    }
    return this.#fields;
  }

  /** Whether a field's name spans several parts of a key. */
  get hasDottedFields(): boolean {
    return (this.#hasDottedFields ??= [...this.fields.keys()].some((id) => id.includes('.')));
  }

  /** The shape of the members that it does not name, if it is a map. */
  get values(): Shape | undefined {
    this.#values ??= this.#child((schema) => {
      if (schema.patternProperties) return { anyOf: Object.values(schema.patternProperties) };
      const types = typesOf(schema);
      return schema.additionalProperties ?? (!schema.properties && (types.length === 0 || types.includes('object')));
    });
    return this.#values.#alternatives.length > 0 ? this.#values : undefined;
  }

  item(index: number): Shape {
    const place = this.#alternatives.some((schema) => index < (schema.prefixItems?.length ?? 0)) ? index : -1;
    return (this.#items[place + 1] ??= this.#child((schema) => {
      const types = typesOf(schema);
      return schema.prefixItems?.[place] ?? schema.items ?? (types.length === 0 || types.includes('array'));
    }));
  }

  /** Without the alternatives of a tagged union whose tag differs from the one that `tagAt` finds. */
  narrowed(tagAt: (field: Field | undefined) => string | undefined): Shape {
    if (this.#alternatives.length < 2) return this;
    const fitting = this.#alternatives.filter((schema) =>
      Object.entries(schema.properties ?? {}).every(([name, field]) => {
        const tags = choicesOf(field).map((tag) => idOf(String(tag)));
        const written = tags.length === 1 ? tagAt(this.fields.get(idOf(name))) : undefined;
        return written === undefined || tags.includes(idOf(written));
      }),
    );
    return fitting.length === 0 || fitting.length === this.#alternatives.length ? this : new Shape(fitting, this.#root);
  }

  #child(pick: (schema: JsonSchema) => JsonSchema | boolean | undefined): Shape {
    const schemas = this.#alternatives.map(pick).flatMap((schema) => (schema === true ? [{}] : schema || []));
    return new Shape(schemas, this.#root);
  }
}

function alternativesOf(schema: JsonSchema, root: JsonSchema, entered: Set<JsonSchema>): JsonSchema[] {
  if (entered.has(schema)) return [];
  entered.add(schema);
  const { anyOf = [], oneOf = [], allOf = [], $ref, format } = schema;
  const branches = [...anyOf, ...oneOf, ...allOf, ...($ref === undefined ? [] : [dereference($ref, root)])];
  const nested = branches.flatMap((branch) => alternativesOf(branch, root, entered));
  const own = branches.length === 0 || schema.type ? [schema] : [];
  return [...own, ...(format ? nested.map((branch) => ({ ...branch, format })) : nested)];
}

function dereference(ref: string, root: JsonSchema): JsonSchema {
  const steps = ref
    .split('/')
    .slice(1)
    .map((step) => decodeURIComponent(step).replaceAll('~1', '/').replaceAll('~0', '~'));
  return steps.reduce<JsonSchema>((schema, step) => (schema as Record<string, JsonSchema>)[step] ?? {}, root);
}

function choicesOf(schema: JsonSchema): unknown[] {
  return 'const' in schema ? [schema.const] : (schema.enum ?? []);
}

function typesOf(schema: JsonSchema): string[] {
  return schema.type
    ? [schema.type].flat()
    : choicesOf(schema).map((choice) => (choice === null ? 'null' : typeof choice));
}
