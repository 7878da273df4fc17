import type { ResponseType } from '../route-types.js';

const JSON_TYPE = /^[^;]*[/+]json\s*(;|$)/i;
const TEXT_TYPE = /^text\/|^[^;]*[/+](xml|yaml|x-ndjson|x-www-form-urlencoded)\s*(;|$)/i;
const utf8 = new TextDecoder();

export type BufferedType = Exclude<ResponseType, 'stream'>;

export function typeOfContent(contentType: string): BufferedType {
  if (JSON_TYPE.test(contentType)) return 'json';
  return TEXT_TYPE.test(contentType) ? 'text' : 'binary';
}

/** Throws if JSON is not well-formed. */
export function decodeBody(body: Buffer, type: BufferedType): unknown {
  if (type === 'binary') return body;
  if (type === 'text') return utf8.decode(body);
  return body.length === 0 ? undefined : JSON.parse(utf8.decode(body));
}
