import dotProperties from 'dot-properties';
import { parseKey } from '../properties/key.js';
import { LIMITS } from '../properties/limits.js';
import { type Property, property } from '../properties/property.js';
import { type SourceText, syntaxError, tooDeep } from './source-text.js';

const SEPARATOR = /^[#!]---\s*$/;
const BROKEN_UNICODE_ESCAPE = /(?<!\\)(?:\\\\)*\\u(?![\da-fA-F]{4})/;

/** The properties of each document of a .properties text. A line of `#---` starts another, as in Spring Boot. */
export function parseJavaProperties(source: SourceText): Property[][] {
  const { text } = source;
  let current: Property[] = [];
  const documents = [current];
  let line = 1;
  let counted = 0;
  for (const node of dotProperties.parseLines(text, true)) {
    const start = node.range[0];
    for (; counted < start; counted++) if (text[counted] === '\n') line++;
    if (node instanceof dotProperties.Comment) {
      if (SEPARATOR.test(node.comment) && (start === 0 || text[start - 1] === '\n')) documents.push((current = []));
    } else if (node instanceof dotProperties.Pair) {
      if (BROKEN_UNICODE_ESCAPE.test(text.slice(start, node.range.at(-1)))) {
        throw syntaxError(source, line, '\\u needs four hexadecimal digits. Write \\\\ for a backslash.');
      }
      const path = parseKey(node.key.replace(/\[\]$/, ''));
      if (path.length > LIMITS.keyParts) throw tooDeep(source, line);
      if (path.length > 0) current.push(property(path, node.value, line));
    }
  }
  return documents;
}
