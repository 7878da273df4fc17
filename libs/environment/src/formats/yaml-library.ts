import { createRequire } from 'node:module';
import type * as Yaml from 'yaml';

const require = createRequire(import.meta.url);

/** Loading it takes some 40 ms, which an app without YAML need not pay. Local files are read synchronously. */
export function yamlLibrary(): typeof Yaml {
  return require('yaml') as typeof Yaml;
}
