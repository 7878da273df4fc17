import type { compile, JSONSchema } from 'json-schema-to-typescript';
import { isBinary, listOf, type Node, nodeOf, type OpenApiDocument, stepsOf, textOf } from './document.js';
import { commentText, docComment, Names, pascalCase } from './source-text.js';

const INT64 = `/** Beyond 2^53, send a bigint. Such a number arrives as its digits, in a string. */
export type Int64 = number | string | bigint;\n`;
const SCALARS: Node = { string: 'string', number: 'number', integer: 'number', boolean: 'boolean', null: 'null' };
const COMPOSITIONS = ['allOf', 'oneOf', 'anyOf'] as const;

interface Declaration {
  readonly name: string;
  readonly comment: string;
  readonly schema: JSONSchema;
}

/**
 * The types of one client. json-schema-to-typescript writes them, from copies of the schemas that hold only what
 * bears on a type: it would follow a `$ref` to any address, and paste a `tsType` into the code.
 */
export class SchemaTypes {
  readonly #names: Names;
  readonly #byRef = new Map<string, string>();
  readonly #declarations: Declaration[] = [];
  /** Refs that have a name and no declaration yet. A queue, since a chain of them may be thousands long. */
  readonly #pending: string[] = [];
  #usesInt64 = false;

  constructor(
    private readonly document: OpenApiDocument,
    reserved: readonly string[],
  ) {
    this.#names = new Names([...reserved, 'Int64', 'Blob', 'Uint8Array', 'AsyncIterable']);
  }

  /** Runs `work`, and forgets the types that it added if it throws. */
  atomically<T>(work: () => T): T {
    const [refs, declarations] = [this.#byRef.size, this.#declarations.length];
    try {
      return work();
    } catch (error) {
      for (const ref of [...this.#byRef.keys()].slice(refs)) this.#byRef.delete(ref);
      this.#declarations.length = declarations;
      this.#pending.length = 0;
      throw error;
    }
  }

  /** An expression for the type. One that is more than a word or a list of one is declared as `name`. */
  typeOf(source: unknown, name: string): string {
    const schema = this.#copy(source, []);
    for (let ref; (ref = this.#pending.shift());) {
      const target = this.document.at(ref);
      this.#declare(this.#byRef.get(ref)!, this.#copy(target, [ref]));
    }
    const word = (schema.type === 'array' ? (schema.items as JSONSchema) : schema).tsType;
    if (word === undefined) return this.#declare(this.#names.take(name), schema);
    return schema.type === 'array' ? `${word}[]` : word;
  }

  async source(write: typeof compile): Promise<string> {
    const options = { bannerComment: '', format: false, additionalProperties: false };
    const parts = this.#usesInt64 ? [INT64] : [];
    for (const { name, comment, schema } of this.#declarations) {
      // It would reword the name. It may also open with the comment of a list's item.
      const [above, ...lines] = `\n${await write(schema, 'T', options)}`.split('\nexport ');
      const heading = comment || `${above!.trim()}\n`.trimStart();
      parts.push(`${heading}export ${lines.join('\nexport ').replace(' T', ` ${name}`)}`);
    }
    return parts.join('\n');
  }

  #declare(name: string, { description = '', deprecated, ...schema }: JSONSchema): string {
    this.#declarations.push({ name, comment: docComment(description, deprecated ? '@deprecated' : ''), schema });
    return name;
  }

  /** `within` are the named types of which this is a part, with no object or list in between. */
  #copy(source: unknown, within: readonly string[], isBase = false): JSONSchema {
    if (source === false) return { tsType: 'never' };
    const node = nodeOf(source);
    const own = this.#copyOwn(node, within, isBase);
    const copy: JSONSchema = node.nullable === true ? { anyOf: [own, { type: 'null' }] } : own;
    const description = commentText(textOf(node.description));
    return { ...copy, ...(description && { description }), ...(node.deprecated === true && { deprecated: true }) };
  }

  #copyOwn(node: Node, within: readonly string[], isBase: boolean): JSONSchema {
    const { $ref, ...beside } = node;
    if (typeof $ref === 'string') {
      const named = this.#refer($ref, within, isBase);
      return beside.properties ? { allOf: [named, this.#copyOwn(beside, within, isBase)] } : named;
    }
    const values = 'const' in node ? [node.const] : listOf(node.enum);
    if (values.length > 0 && values.every(isExactLiteral)) return { enum: values as string[] };

    const composed = COMPOSITIONS.flatMap((keyword): JSONSchema[] => {
      const parts = listOf(node[keyword]).map((part) => this.#copy(part, within, keyword === 'allOf'));
      return keyword === 'allOf' || parts.length === 0 ? parts : [{ anyOf: parts }];
    });
    const implied = node.properties || node.additionalProperties ? 'object' : node.items ? 'array' : [];
    const types = [node.type ?? implied].flat().map((type) => this.#copyAs(type, node, composed.length > 0));
    const all: JSONSchema[] = [...composed, ...(types.length > 1 ? [{ anyOf: types }] : types)].filter(
      (part: JSONSchema) => part.tsType !== 'unknown',
    );
    return all.length > 1 ? { allOf: all } : (all[0] ?? { tsType: 'unknown' });
  }

  #copyAs(type: unknown, node: Node, isComposed: boolean): JSONSchema {
    if (type === 'array') {
      // Those of a tuple are listed, not placed: the list may be shorter or longer.
      const items = node.prefixItems ? { anyOf: [...listOf(node.prefixItems), node.items ?? {}] } : node.items;
      return { type, items: this.#copy(items, []) };
    }
    if (type === 'object') return this.#copyObject(node, isComposed);
    if (type === 'string' && isBinary(node)) return { tsType: '(Blob | Uint8Array)' };
    const isLong = (type === 'integer' || type === 'number') && (node.format === 'int64' || node.format === 'uint64');
    this.#usesInt64 ||= isLong;
    return { tsType: isLong ? 'Int64' : textOf(SCALARS[textOf(type)]) || 'unknown' };
  }

  #copyObject(node: Node, isComposed: boolean): JSONSchema {
    const members = Object.entries(nodeOf(node.properties));
    const others = node.additionalProperties ?? (members.length === 0 && !isComposed);
    if (members.length === 0 && others === false) return { tsType: isComposed ? 'unknown' : '{ [k: string]: never }' };
    // One type serves both ways, and a request has no `readOnly` member, nor an answer a `writeOnly` one.
    const required = members
      .filter(
        ([name, member]) =>
          listOf(node.required).includes(name) && !nodeOf(member).readOnly && !nodeOf(member).writeOnly,
      )
      .map(([name]) => name);
    const properties = Object.fromEntries(members.map(([name, member]) => [name, this.#copy(member, [])]));
    return { type: 'object', properties, required, additionalProperties: others !== false && this.#copy(others, []) };
  }

  #refer(ref: string, within: readonly string[], isBase: boolean): JSONSchema {
    // `Pet` is one of `Cat` and `Dog`, which extend `Pet`. No alias may hold itself, so `Cat` gets Pet's own members.
    if (within.includes(ref)) return { tsType: isBase ? 'unknown' : 'never' };
    if (within.length > 0 && this.#leadsTo({ $ref: ref }, within[0]!, isBase, new Set())) {
      const target = nodeOf(this.document.at(ref));
      return this.#copy(isBase ? { ...target, oneOf: [], anyOf: [] } : target, [...within, ref], isBase);
    }
    if (!this.#byRef.has(ref)) {
      const steps = stepsOf(ref).filter((step) => !/^(components|schemas?|properties|content|\$defs)$/.test(step));
      this.#byRef.set(ref, this.#names.take(pascalCase(steps.join(' ') || 'Schema')));
      this.#pending.push(ref);
    }
    return { tsType: this.#byRef.get(ref) };
  }

  #leadsTo(source: unknown, goal: string, throughBases: boolean, seen: Set<string>): boolean {
    const { $ref, allOf, oneOf, anyOf } = nodeOf(source);
    if ($ref === goal) return true;
    const parts = [throughBases && allOf, oneOf, anyOf].flatMap(listOf);
    if (typeof $ref === 'string' && !seen.has($ref)) {
      seen.add($ref);
      parts.push(this.document.at($ref));
    }
    return parts.some((part) => this.#leadsTo(part, goal, throughBases, seen));
  }
}

function isExactLiteral(value: unknown): boolean {
  if (typeof value === 'number') return Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  return value === null || typeof value !== 'object';
}
