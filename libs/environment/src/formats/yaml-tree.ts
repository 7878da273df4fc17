import {
  type AliasEvent,
  EVENT_ID,
  getScalarValue,
  type MappingEvent,
  SCALAR_STYLE,
  type ScalarEvent,
  type SequenceEvent,
} from 'js-yaml';
import { LIMITS } from '../properties/limits.js';
import { type SourceText, syntaxError, tooDeep, tooManyAliases } from './source-text.js';
import { type Dialect, type ParsedText, readEvents } from './yaml-events.js';

/** A document with its aliases and merge keys resolved. An aliased part is shared, not copied. */
export interface Tree {
  readonly line: number;
  readonly content: string | Map<string | number, Tree>;
  /** The nodes that it has when written out in full. */
  readonly size: number;
}

type NodeEvent = ScalarEvent | MappingEvent | SequenceEvent | AliasEvent;

const NULL = /^(|~|null|Null|NULL)$/;
// To YAML this is no key or item, but the text of the key above it.
const MISTYPED_ENTRY = /^(-|[\w.-]+:)\u00A0/;
const STANDARD_TAG = /^!!(str|int|float|bool|null|timestamp|binary|map|seq|set|omap)$/;
const JSON_LITERAL = /^(true|false|null|-?\d+(\.\d*)?([eE][-+]?\d+)?)$/;

/** Reads the documents of one text, keeping every scalar as it was written. */
export class TreeReader {
  readonly #parsed: ParsedText;
  readonly #anchors = new Map<string, Tree>();
  /** How many nodes the aliases have stood for so far. */
  #aliasedNodes = 0;
  #position = 0;
  #line = 1;
  #lineEnd: number;

  constructor(
    private readonly source: SourceText,
    private readonly dialect: Dialect,
  ) {
    this.#parsed = readEvents(source, dialect);
    this.#lineEnd = this.#parsed.text.indexOf('\n');
  }

  *documents(): Generator<Tree> {
    while (this.#parsed.events[this.#position++]?.type === EVENT_ID.DOCUMENT) {
      this.#anchors.clear();
      for (let event; (event = this.#nextChild());) yield this.#node(event, this.#line, 0);
    }
  }

  /** Nothing at the end of a document, a map or a list. It moves `#line` to the child's. */
  #nextChild(): NodeEvent | undefined {
    const event = this.#parsed.events[this.#position++];
    if (!event || event.type === EVENT_ID.POP || event.type === EVENT_ID.DOCUMENT) return undefined;
    const start = 'start' in event ? event.start : 'valueStart' in event ? event.valueStart : event.anchorStart;
    for (; this.#lineEnd !== -1 && this.#lineEnd < start; this.#line++)
      this.#lineEnd = this.#parsed.text.indexOf('\n', this.#lineEnd + 1);
    return event;
  }

  #node(event: NodeEvent | undefined, line: number, depth: number): Tree {
    if (depth > LIMITS.keyParts) throw tooDeep(this.source, line);
    if (!event) return { line, content: '', size: 1 };
    if (event.type === EVENT_ID.ALIAS) return this.#aliased(this.#anchorOf(event), line);
    // `password: !abc` and `on-profile: !prod` are tags to YAML, and would read as empty.
    if (event.tagStart >= 0 && !STANDARD_TAG.test(this.#parsed.text.slice(event.tagStart, event.tagEnd)))
      throw syntaxError(this.source, line, 'a value that starts with "!" needs quotes.');
    let tree: Tree;
    if (event.type === EVENT_ID.SCALAR) tree = { line, content: this.#value(event), size: 1 };
    else if (event.type === EVENT_ID.MAPPING) tree = branch(line, this.#members(depth + 1));
    else tree = this.#list(line, depth + 1);
    if (event.anchorStart >= 0) this.#anchors.set(this.#anchorOf(event), tree);
    return tree;
  }

  #list(line: number, depth: number): Tree {
    const items = new Map<string | number, Tree>();
    for (let item; (item = this.#nextChild());) items.set(items.size, this.#node(item, this.#line, depth));
    return items.size > 0 ? branch(line, items) : { line, content: '', size: 1 };
  }

  #members(depth: number): Map<string | number, Tree> {
    const own = new Map<string | number, Tree>();
    const merged: Tree[][] = [];
    for (let key; (key = this.#nextChild());) {
      const line = this.#line;
      const name = this.#keyName(key, line);
      const tree = this.#node(this.#nextChild(), line, depth);
      if (name === '<<')
        merged.push(typeof tree.content !== 'string' && tree.content.has(0) ? [...tree.content.values()] : [tree]);
      else if (own.has(name))
        throw syntaxError(this.source, line, `this key repeats that of line ${own.get(name)?.line}. Join the two.`);
      else own.set(name, tree);
    }
    for (const { content, line } of merged.flat()) {
      if (typeof content === 'string') throw syntaxError(this.source, line, '"<<" takes a map or a list of maps.');
      for (const [name, tree] of content) if (!own.has(name)) own.set(name, tree);
    }
    return own;
  }

  #keyName(key: NodeEvent, line: number): string {
    if (key.type === EVENT_ID.SCALAR) return this.#text(key);
    // Spring's `[a.b]: value`, without its quotes.
    const only = key.type === EVENT_ID.SEQUENCE ? this.#nextChild() : undefined;
    if (only?.type === EVENT_ID.SCALAR && !this.#nextChild()) return `[${this.#text(only)}]`;
    throw syntaxError(this.source, line, 'a key must be plain text. Quote it, or a value that starts with "{".');
  }

  #value(scalar: ScalarEvent): string {
    const text = this.#text(scalar);
    if (scalar.style !== SCALAR_STYLE.PLAIN) return text;
    if (MISTYPED_ENTRY.test(text))
      throw syntaxError(
        this.source,
        this.#line,
        'a no-break space follows ":" or "-". Use an ordinary space, or quote the text.',
      );
    return scalar.tagStart < 0 && NULL.test(text) ? '' : text;
  }

  #text(scalar: ScalarEvent): string {
    const text = getScalarValue(this.#parsed.text, scalar);
    if (this.dialect === 'json' && scalar.style === SCALAR_STYLE.PLAIN && !JSON_LITERAL.test(text))
      throw syntaxError(
        this.source,
        this.#line,
        'this is not valid JSON. Put texts in double quotes, and remove any comments.',
      );
    return text;
  }

  #anchorOf({ anchorStart, anchorEnd }: NodeEvent): string {
    return this.#parsed.text.slice(anchorStart, anchorEnd);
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
    return { line, content: tree.content, size: tree.size };
  }
}

function branch(line: number, content: Map<string | number, Tree>): Tree {
  let size = 1;
  for (const child of content.values()) size += child.size;
  return { line, content, size };
}
