import { type Fields, isFields } from './fields.js';
import { escapeName } from './xml-names.js';

// The markup characters, then all that XML 1.0 cannot carry in any form.
const NEEDS_CARE = /[&<>"\r]|[^\t\n\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;
const REFERENCES: Readonly<Record<string, string>> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&quot;',
  '\r': '&#13;',
};

/** Writes what has the shape of Eureka's JSON, where `@name` is an attribute and `$` the element's text. */
export function xmlElement(name: string, value: unknown): string {
  if (value === undefined) return '';
  if (!isFields(value)) return `<${name}>${escapeText(value)}</${name}>`;
  if (name === 'metadata' && !('@class' in value)) return `<metadata>${entries(value)}</metadata>`;
  let attributes = '';
  let content = '';
  for (const [key, member] of Object.entries(value)) {
    if (key === '$') content += escapeText(member);
    else if (key.startsWith('@')) attributes += ` ${key.slice(1)}="${escapeText(member)}"`;
    else content += xmlElement(key === 'overriddenStatus' ? 'overriddenstatus' : key, member);
  }
  return content === '' ? `<${name}${attributes}/>` : `<${name}${attributes}>${content}</${name}>`;
}

/** In users' keys, `@` and `$` are only characters. */
function entries(metadata: Fields): string {
  return Object.entries(metadata)
    .map(([key, text]) => xmlElement(escapeName(key), text))
    .join('');
}

function escapeText(value: unknown): string {
  return String(value).replace(NEEDS_CARE, (character) => REFERENCES[character] ?? '\ufffd');
}
