import type { XMLParser } from 'fast-xml-parser';
import { messageOf } from 'nest-cloud-kubernetes/core/internal';
import { type Fields, malformed } from './fields.js';
import { unescapeName } from './xml-names.js';

const MAX_DEPTH = 16;
// Parsing cannot pause, and its time goes by the tag. An instance has about 60, and two for each metadata key.
const MAX_TAGS = 10_000;
// The parser refuses or renames elements such as <constructor>, which are fair metadata keys.
const MARK = '~';

type XmlNode = Readonly<Record<string, unknown>>;

let parser: XMLParser | undefined;

/** Reads a document into the shape of Eureka's JSON. Rejects with `EUREKA_BODY_INVALID`. */
export async function parseXml(xml: string): Promise<Fields> {
  if (/<!DOCTYPE/i.test(xml)) throw malformed('XML with a DOCTYPE is refused, since entities are never expanded');
  if (xml.split('<', MAX_TAGS + 2).length > MAX_TAGS + 1) throw malformed(`The XML has more than ${MAX_TAGS} tags`);
  const { XMLParser } = await import('fast-xml-parser');
  parser ??= new XMLParser({
    preserveOrder: true,
    ignoreAttributes: (name) => name !== 'class' && name !== 'enabled',
    attributeNamePrefix: '@',
    ignorePiTags: true,
    parseTagValue: false,
    trimValues: false,
    // This is what turns on character references such as &#13;.
    htmlEntities: true,
    // The parser does not count the root.
    maxNestedTags: MAX_DEPTH - 1,
    transformTagName: (name) => (name.startsWith(MARK) ? name : MARK + name),
  });
  try {
    return Object.fromEntries(elementsOf(parser.parse(xml, true) as XmlNode[]));
  } catch (error) {
    // The rest of the parser's message quotes the body, which may hold secrets.
    const [, line, column] = /:(\d+):(\d+)$/.exec(messageOf(error)) ?? [];
    const detail = line ? `, at line ${line}, column ${column}` : ` of at most ${MAX_DEPTH} levels`;
    throw malformed(`The body is not well-formed XML${detail}`);
  }
}

function elementsOf(nodes: readonly XmlNode[]): [string, unknown][] {
  return nodes.flatMap((node): [string, unknown][] => {
    const tag = Object.keys(node).find((key) => key.startsWith(MARK));
    if (tag === undefined) return [];
    return [[unescapeName(tag.slice(MARK.length)), valueOf(node[tag] as XmlNode[], node[':@'] as Fields | undefined)]];
  });
}

function valueOf(children: readonly XmlNode[], attributes: Fields | undefined): unknown {
  const elements = elementsOf(children);
  if (elements.length > 0) return Object.fromEntries(elements);
  const text = children.map((child) => child['#text'] as string | undefined).join('');
  if (!attributes) return text;
  return text.trim() === '' ? attributes : { ...attributes, $: text };
}
