import { readFile } from 'node:fs/promises';
import { unescape } from 'node:querystring';
import { load } from 'js-yaml';
import { messageOf, quote } from 'nest-cloud-kubernetes/core/internal';
import { misuse } from '../command.js';

/** An object of the document. Nothing in it is trusted to have the shape that the specification gives it. */
export type Node = Readonly<Record<string, unknown>>;

/** Says why an operation is left out. */
export class Unsupported extends Error {}

export function nodeOf(value: unknown): Node {
  return typeof value === 'object' && value !== null && !Array.isArray(value) ? (value as Node) : {};
}

export function listOf(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}

export function textOf(value: unknown): string {
  return typeof value === 'string' ? value : '';
}

/** An OpenAPI 3.0 or 3.1 document. No other file or address is ever read for it. */
export class OpenApiDocument {
  constructor(readonly root: Node) {}

  static async read(file: string): Promise<OpenApiDocument> {
    let root: Node;
    try {
      const text = (await readFile(file, 'utf8')).trimStart();
      root = nodeOf(/\.json$/i.test(file) ? JSON.parse(text) : load(text));
    } catch (error) {
      throw misuse(`${quote(file)} cannot be read. Name a local JSON or YAML file. ${messageOf(error)}`);
    }
    if (/^3\.[01](\.|$)|^3$/.test(String(root.openapi))) return new OpenApiDocument(root);
    const remedy = root.swagger
      ? 'Convert it from Swagger 2 first, as swagger2openapi does.'
      : 'Check its "openapi" field.';
    throw misuse(`${quote(file)} is not OpenAPI 3.0 or 3.1. ${remedy}`);
  }

  /** What a `$ref` points at. */
  at(ref: string): unknown {
    if (!ref.startsWith('#/')) {
      throw new Unsupported(`${quote(ref)} is outside the document; join its files first, as "redocly bundle" does`);
    }
    return stepsOf(ref).reduce<unknown>((holder, step) => {
      if (typeof holder === 'object' && holder !== null && Object.hasOwn(holder, step)) return (holder as Node)[step];
      throw new Unsupported(`${quote(ref)} leads nowhere`);
    }, this.root);
  }

  /** The object itself, or the one that it refers to. */
  resolve(value: unknown): Node {
    const followed = new Set<string>();
    let node = nodeOf(value);
    while (typeof node.$ref === 'string') {
      if (followed.has(node.$ref)) throw new Unsupported(`${quote(node.$ref)} refers to itself`);
      followed.add(node.$ref);
      node = nodeOf(this.at(node.$ref));
    }
    return node;
  }

  /** A schema, and all that it is composed of. */
  partsOf(schema: unknown, found = new Set<Node>()): Node[] {
    const node = this.resolve(schema);
    if (found.has(node)) return [];
    found.add(node);
    const parts = [node.allOf, node.oneOf, node.anyOf].flatMap(listOf);
    return [node, ...parts.flatMap((part) => this.partsOf(part, found))];
  }

  /** The JSON types that a schema names. A file is `binary`. */
  kindsOf(schema: unknown): Set<unknown> {
    const kinds = this.partsOf(schema).flatMap((node) => {
      if (isBinary(node)) return 'binary';
      const values = 'const' in node ? [node.const] : listOf(node.enum);
      const implied = node.properties ? 'object' : node.items ? 'array' : undefined;
      return [node.type ?? implied ?? [], values.filter((value) => value !== null).map((value) => typeof value)].flat();
    });
    return new Set(kinds);
  }
}

export function isBinary({ format, contentMediaType, contentEncoding }: Node): boolean {
  return format === 'binary' || (contentMediaType === 'application/octet-stream' && !contentEncoding);
}

export function stepsOf(ref: string): string[] {
  return ref
    .split('/')
    .slice(1)
    .map((step) => unescape(step).replaceAll('~1', '/').replaceAll('~0', '~'));
}
