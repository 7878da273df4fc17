import { quote } from 'nest-cloud-kubernetes/core/internal';
import { type Node, nodeOf, type OpenApiDocument, Unsupported } from './document.js';
import type { SchemaTypes } from './schema-types.js';
import { literal } from './source-text.js';

/** The best first. */
const FORMATS = [
  ['json', /^application\/json\s*(;|$)/i],
  ['json', /^[^;]*[/+]json\s*(;|$)/i],
  ['form', /^application\/x-www-form-urlencoded/i],
  ['multipart', /^multipart\/form-data/i],
  // springdoc's name for whatever a controller gives.
  ['json', /^\*\/\*$/],
  ['stream', /^text\/event-stream|[/-](ndjson|jsonl|json-seq)\b/i],
  ['text', /^text\/|[/+](xml|yaml)\b/i],
  ['binary', /^/],
] as const;

interface Media {
  readonly format: (typeof FORMATS)[number][0];
  /** For `Content-Type` or `Accept`, unless it is what the client would say by itself. */
  readonly header: string | undefined;
  readonly schema: unknown;
}

/** Options of a route, as source text, and the header that goes with them. */
export interface Side {
  readonly options: Readonly<Record<string, string | undefined>>;
  readonly header?: string;
}

/** Writes the options for an operation's body and for its answer. */
export class Bodies {
  constructor(
    private readonly document: OpenApiDocument,
    private readonly types: SchemaTypes,
  ) {}

  request(requestBody: Node, name: string): Side {
    const media = this.#best(requestBody.content);
    if (!media) return { options: {} };
    const { format, header, schema } = media;
    const typed = (type: string): string => `typed<${type}${requestBody.required ? '' : ' | undefined'}>()`;
    if (format === 'text') return { options: { body: typed('string') }, header };
    if (format === 'binary' || format === 'stream') {
      return { options: { body: typed('string | Uint8Array | Blob | AsyncIterable<Uint8Array>') }, header };
    }
    if (format === 'multipart') this.#refuseJsonParts(schema);
    // Unless told otherwise, a string is sent as plain text.
    const kinds = this.document.kindsOf(schema);
    const isImplied = format === 'json' && kinds.size > 0 && !kinds.has('string');
    const options = { body: typed(this.types.typeOf(schema, name)), bodyType: isImplied ? undefined : literal(format) };
    return { options, header: format === 'json' ? header : undefined };
  }

  response(responses: Node, name: string): Side {
    const statuses = Object.keys(responses).filter((status) => status.startsWith('2'));
    if (statuses.length === 0 && 'default' in responses) statuses.push('default');
    const all = statuses.map((status) => this.#best(this.document.resolve(responses[status]).content));
    const media = all.filter((one) => one !== undefined);
    // @nestjs/swagger lists a 200 with no content for every handler that it has been told nothing about.
    if (media.length === 0) return { options: { response: statuses.join() === '204' ? 'typed<void>()' : undefined } };
    const { format, header } = media[0]!;
    if (media.some((one) => one.format !== format)) return { options: {} };
    if (format !== 'json') {
      const responseType = format === 'form' ? 'text' : format === 'multipart' ? 'binary' : format;
      return { options: { responseType: literal(responseType) }, header };
    }
    const schema = media.length > 1 ? { anyOf: media.map((one) => one.schema ?? {}) } : media[0]!.schema;
    const response = `typed<${this.types.typeOf(schema, name)}${media.length < all.length ? ' | undefined' : ''}>()`;
    // Nest sends a string as plain text, whatever its document says.
    const kinds = this.document.kindsOf(schema);
    const mayBeText =
      (kinds.has('string') || kinds.size === 0) && !['number', 'integer', 'boolean'].some((kind) => kinds.has(kind));
    return { options: { response, responseType: mayBeText ? undefined : literal('json') }, header };
  }

  #best(content: unknown): Media | undefined {
    const offers = Object.entries(nodeOf(content));
    for (const [format, pattern] of FORMATS) {
      const [type, media] = offers.find(([offered]) => pattern.test(offered)) ?? [];
      if (type === undefined) continue;
      if (!/^[ -~]+$/.test(type)) throw new Unsupported(`${quote(type)} is no media type`);
      const { schema } = nodeOf(media);
      const isFile = this.document.kindsOf(schema).has('binary');
      const header = type === 'application/json' || type.includes('*') ? undefined : type;
      return { format: isFile ? 'binary' : format, header, schema };
    }
    return undefined;
  }

  /** The contract wants such a part as JSON, and a client would spread it over fields. */
  #refuseJsonParts(schema: unknown): void {
    const members = this.document.partsOf(schema).flatMap((part) => Object.entries(nodeOf(part.properties)));
    for (const [name, member] of members) {
      if ([member, this.document.resolve(member).items].some((one) => this.document.kindsOf(one).has('object'))) {
        throw new Unsupported(`the part ${quote(name)} of its multipart body is an object; write its route by hand`);
      }
    }
  }
}
