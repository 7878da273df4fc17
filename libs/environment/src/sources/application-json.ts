import { parseDocuments } from '../formats/documents.js';
import type { PropertySource } from '../properties/property.js';

/** The later wins. */
const JSON_VARIABLES: readonly string[] = ['SPRING_APPLICATION_JSON', 'NEST_APPLICATION_JSON'];

/** Many settings in one variable. A `secretKeyRef` often fills it, so its values are treated as a Secret's. */
export function applicationJsonSources(variables: ReadonlyMap<string, string>): PropertySource[] {
  return JSON_VARIABLES.flatMap((variable) => {
    const source = { name: `variable ${variable}`, text: variables.get(variable) ?? '', secret: true };
    const properties = parseDocuments(source, 'json').flatMap((document) => document.properties);
    return properties.length > 0 ? [{ name: source.name, properties, secret: true, literal: true }] : [];
  });
}
