import { type Key, keyBelow, parseKey, ROOT_KEY } from '../properties/key.js';
import { LIMITS } from '../properties/limits.js';
import { type Property, propertyAt } from '../properties/property.js';
import { type SourceText, syntaxError, tooDeep } from './source-text.js';
import type { Dialect } from './yaml-events.js';
import { type Tree, TreeReader } from './yaml-tree.js';

/**
 * Reads the documents, and gives the function that makes the properties of each. JSON is read here too, as the subset of
 * YAML that it is: that keeps lines, and numbers as they were written.
 */
export function beginYaml(source: SourceText, dialect: Dialect): () => Property[][] {
  const trees = [...new TreeReader(source, dialect).documents()];
  return () =>
    trees.map((tree) => {
      if (tree.content === '') return [];
      if (typeof tree.content === 'string' || tree.content.has(0))
        throw syntaxError(source, tree.line, 'a document must be a map, as in "key: value".');
      const properties: Property[] = [];
      flatten(tree, ROOT_KEY, properties, source);
      return properties;
    });
}

function flatten({ content, line }: Tree, key: Key, into: Property[], source: SourceText): void {
  if (key.path.length > LIMITS.keyParts) throw tooDeep(source, line);
  if (typeof content === 'string') return void into.push(propertyAt(key, content, line));
  // An empty map is there all the same: it may be an item of a list, or an entry whose members all have defaults.
  if (content.size === 0 && key.path.length > 0) into.push({ ...propertyAt(key, '', line), isEmptyMap: true });
  content.forEach((child, name) =>
    flatten(child, keyBelow(key, typeof name === 'number' ? [name] : parseKey(name)), into, source),
  );
}
