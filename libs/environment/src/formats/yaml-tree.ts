import type { Document, Node, ParsedNode, Scalar, YAMLMap } from 'yaml';
import { LIMITS } from '../properties/limits.js';
import { type SourceText, syntaxError, tooDeep, tooManyAliases } from './source-text.js';
import { yamlLibrary } from './yaml-library.js';

/** A document with its aliases and merge keys resolved. An aliased part is shared, not copied. */
export interface Tree {
  readonly line: number;
  readonly content: string | Map<string | number, Tree>;
  /** The nodes that it has when written out in full. */
  readonly size: number;
}

const NULL = /^(|~|null|Null|NULL)$/;

/** Reads the documents of one text, keeping every scalar as it was written. */
export class TreeReader {
  /** How many nodes the aliases have stood for so far. */
  #aliasedNodes = 0;
  readonly #yaml = yamlLibrary();
  // The library searches the whole document for each alias, which is quadratic.
  readonly #anchors = new Map<string, Tree>();

  constructor(
    private readonly source: SourceText,
    private readonly lineAt: (offset: number) => number,
  ) {}

  read(document: Document.Parsed): Tree {
    this.#anchors.clear();
    return this.#node(document.contents, 1, 0);
  }

  #node(node: ParsedNode | null, line: number, depth: number): Tree {
    if (depth > LIMITS.keyParts) throw tooDeep(this.source, line);
    if (!node) return { line, content: '', size: 1 };
    if (this.#yaml.isAlias(node)) return { ...this.#aliased(node.source, line), line };
    // `password: !abc` and `on-profile: !prod` are tags to YAML, and would read as empty.
    if (node.tag?.startsWith('!')) throw syntaxError(this.source, line, 'a value that starts with "!" needs quotes.');
    let tree: Tree;
    if (this.#yaml.isScalar(node)) tree = { line, content: textOf(node), size: 1 };
    else if (this.#yaml.isMap(node)) tree = branch(line, this.#members(node, depth + 1));
    else if (node.items.length === 0) tree = { line, content: '', size: 1 };
    else
      tree = branch(line, new Map(node.items.map((item, i) => [i, this.#node(item, this.#lineOf(item), depth + 1)])));
    if (node.anchor) this.#anchors.set(node.anchor, tree);
    return tree;
  }

  #members(map: YAMLMap.Parsed, depth: number): Map<string | number, Tree> {
    const own = new Map<string | number, Tree>();
    const merged: Tree[] = [];
    for (const { key, value } of map.items) {
      const line = this.#lineOf(key);
      const name = this.#keyName(key, line);
      const tree = this.#node(value, line, depth);
      if (name === '<<')
        merged.push(...(typeof tree.content !== 'string' && tree.content.has(0) ? tree.content.values() : [tree]));
      else if (own.has(name))
        throw syntaxError(this.source, line, `this key repeats that of line ${own.get(name)?.line}. Join the two.`);
      else own.set(name, tree);
    }
    for (const { content, line } of merged) {
      if (typeof content === 'string') throw syntaxError(this.source, line, '"<<" takes a map or a list of maps.');
      for (const [name, tree] of content) if (!own.has(name)) own.set(name, tree);
    }
    return own;
  }

  #keyName(key: ParsedNode, line: number): string {
    if (this.#yaml.isScalar(key)) return key.source;
    // Spring's `[a.b]: value`, without its quotes.
    if (this.#yaml.isSeq(key) && key.items.length === 1 && this.#yaml.isScalar(key.items[0]))
      return `[${key.items[0].source}]`;
    throw syntaxError(this.source, line, 'a key must be plain text. Quote it, or a value that starts with "{".');
  }

  #aliased(anchor: string, line: number): Tree {
    const tree = this.#anchors.get(anchor);
    if (!tree)
      throw syntaxError(
        this.source,
        line,
        'this alias names no finished anchor above it. A value that starts with "*" needs quotes.',
      );
    this.#aliasedNodes += tree.size;
    if (this.#aliasedNodes > LIMITS.valuesFromAliases) throw tooManyAliases(this.source, line);
    return tree;
  }

  #lineOf(node: Node): number {
    return this.lineAt(node.range?.[0] ?? 0);
  }
}

function branch(line: number, content: Map<string | number, Tree>): Tree {
  let size = 1;
  for (const child of content.values()) size += child.size;
  return { line, content, size };
}

function textOf({ type, source, tag }: Scalar.Parsed): string {
  return type === 'PLAIN' && !tag && NULL.test(source) ? '' : source;
}
