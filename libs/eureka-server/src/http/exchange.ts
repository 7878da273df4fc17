import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { MIMEType, TextDecoder } from 'node:util';
import { NestCloudError } from 'nest-cloud-kubernetes/core';
import {
  type Fields,
  fieldsOf,
  type Format,
  JSON_FORMAT,
  parseJson,
  parseXml,
  readBody,
  XML_FORMAT,
} from 'nest-cloud-kubernetes/eureka/internal';
import { type Body, lengthOf, type Variant } from '../encoding/list-encoder.js';
import { sendPieces } from './send-pieces.js';

export const REPLICATION_HEADER = 'x-netflix-discovery-replication';

const ACCEPTS_GZIP = /\bgzip\b(?!\s*;\s*q=0(?:\.0*)?\s*(?:,|$))/;

type BodyType = 'json' | 'xml';

/** One request and its answer, in Eureka's manner. */
export class Exchange {
  #query: URLSearchParams | undefined;

  constructor(
    readonly request: IncomingMessage,
    readonly response: ServerResponse,
    readonly search: string,
  ) {}

  get query(): URLSearchParams {
    return (this.#query ??= new URLSearchParams(this.search));
  }

  get fromPeer(): boolean {
    return this.request.headers[REPLICATION_HEADER] === 'true';
  }

  /** XML unless JSON is asked for: Prometheus sends no `Accept`, and expects XML. */
  get format(): Format {
    return this.request.headers.accept?.includes('json') ? JSON_FORMAT : XML_FORMAT;
  }

  get variant(): Variant {
    const { headers } = this.request;
    const gzip = ACCEPTS_GZIP.test(headers['accept-encoding'] ?? '');
    return { format: this.format, compact: headers['x-eureka-accept'] === 'compact', gzip };
  }

  /** Waits for the body. The result parses it, into the shape of Eureka's JSON. */
  async receive(maxBytes: number, types: readonly BodyType[]): Promise<() => Promise<Fields>> {
    const { headers } = this.request;
    const { type, decoder } = bodyFormatOf(headers['content-type'] ?? '', types);
    const bytes = await readBody(this.request, headers, maxBytes);
    return async () => {
      const text = decoder.decode(bytes);
      return type === 'xml' ? parseXml(text) : (fieldsOf(parseJson(text), 'The body') ?? {});
    };
  }

  /** Java clients try to read any body of a heartbeat's answer as an instance, so these have none. */
  end(status: number): void {
    this.response.statusCode = status;
    this.response.end();
  }

  send(status: number, contentType: string, text: string, headers?: OutgoingHttpHeaders): void {
    const length = Buffer.byteLength(text);
    this.response.writeHead(status, { 'content-type': contentType, 'content-length': length, ...headers }).end(text);
  }

  sendDocument(status: number, root: string, fields: Fields): void {
    this.send(status, this.format.contentType, this.format.document(root, fields));
  }

  sendList(body: Body, { format, gzip }: Variant): void {
    this.response.writeHead(200, {
      'content-type': format.contentType,
      'content-length': lengthOf(body),
      vary: 'Accept, Accept-Encoding, X-Eureka-Accept',
      ...(gzip && { 'content-encoding': 'gzip' }),
    });
    // In HTTP/2 a write in answer to HEAD fails, and a response that is then never ended never closes.
    if (this.request.method === 'HEAD') this.response.end();
    else if (body.length === 1) this.response.end(body[0]);
    else sendPieces(this.response, body).catch(() => this.response.destroy());
  }
}

function bodyFormatOf(contentType: string, types: readonly BodyType[]): { type: BodyType; decoder: TextDecoder } {
  try {
    const { subtype, params } = new MIMEType(contentType);
    const type = types.find((name) => subtype.includes(name));
    if (type) return { type, decoder: new TextDecoder(params.get('charset') ?? 'utf-8') };
  } catch {
    // No media type, or an unknown charset: the same answer serves.
  }
  const allowed = types.map((name) => `application/${name}`).join(' or ');
  throw new NestCloudError('EUREKA_MEDIA_TYPE', `Content-Type must be ${allowed}, in a known charset`);
}
