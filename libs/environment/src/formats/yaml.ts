import type { CST, LineCounter, YAMLError } from 'yaml';
import { type Key, keyBelow, parseKey, ROOT_KEY } from '../properties/key.js';
import { LIMITS } from '../properties/limits.js';
import { type Property, propertyAt } from '../properties/property.js';
import { type SourceText, syntaxError, tooDeep } from './source-text.js';
import { yamlLibrary } from './yaml-library.js';
import { type Tree, TreeReader } from './yaml-tree.js';

/**
 * The properties of each document. JSON is read here too, as the subset of YAML that it is: that keeps lines, and
 * numbers as they were written.
 */
export function parseYaml(source: SourceText, dialect: 'yaml' | 'json'): Property[][] {
  const { Composer, LineCounter } = yamlLibrary();
  const lines = new LineCounter();
  const lineAt = (offset: number): number => lines.linePos(offset).line;
  // The library's check of unique keys is quadratic, so the tree reader makes it.
  const composer = new Composer({ schema: dialect === 'json' ? 'json' : 'failsafe', uniqueKeys: false });
  const reader = new TreeReader(source, lineAt);
  return Array.from(composer.compose(tokens(source, lines)), (document) => {
    const [error] = document.errors;
    if (error) throw syntaxError(source, lineAt(error.pos[0]), explain(error, source, dialect));
    const tree = reader.read(document);
    if (tree.content === '') return [];
    if (typeof tree.content === 'string' || tree.content.has(0)) {
      throw syntaxError(
        source,
        lineAt(document.contents?.range[0] ?? 0),
        'a document must be a map, as in "key: value".',
      );
    }
    const properties: Property[] = [];
    flatten(tree, ROOT_KEY, properties, source);
    return properties;
  });
}

/** The library's parser, stopped as soon as the text nests too deeply: past that it would overflow the stack. */
function* tokens(source: SourceText, lines: LineCounter): Generator<CST.Token> {
  const { Lexer, Parser } = yamlLibrary();
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(source.text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > 2 * LIMITS.keyParts) throw tooDeep(source, lines.lineStarts.length);
  }
  yield* parser.end();
}

function flatten({ content, line }: Tree, key: Key, into: Property[], source: SourceText): void {
  if (key.path.length > LIMITS.keyParts) throw tooDeep(source, line);
  if (typeof content === 'string') return void into.push(propertyAt(key, content, line));
  for (const [name, child] of content) {
    flatten(child, keyBelow(key, typeof name === 'number' ? [name] : parseKey(name)), into, source);
  }
}

function explain(error: YAMLError, { secret }: SourceText, dialect: string): string {
  // The library's messages may quote the text.
  const detail = secret ? error.code.toLowerCase().replaceAll('_', ' ') : error.message.slice(0, 200);
  return `this is not valid ${dialect.toUpperCase()} (${JSON.stringify(detail).slice(1, -1)}). Check its indentation and quotes.`;
}
