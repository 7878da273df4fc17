import { TextDecoder } from 'node:util';
import { quote } from 'nest-cloud-kubernetes/core/internal';
import type { ResponseType } from '../route-types.js';
import { parseJson } from './json.js';

const JSON_TYPE = /^[^;]*[/+]json\s*(;|$)/i;
const TEXT_TYPE = /^text\/|^[^;]*[/+](xml|yaml|x-ndjson|x-www-form-urlencoded)\s*(;|$)/i;
const CHARSET = /;\s*charset="?([^\s";]+)/i;

export type BufferedType = Exclude<ResponseType, 'stream'>;

/** Says what is wrong with a body, as in "the answer is ...". The parser's own message would quote it. */
export class Unreadable extends Error {}

/** What a `Content-Type` says of how to read a body. */
export class Content {
  readonly type: BufferedType | undefined;
  readonly #charset: string;
  #decoder: TextDecoder | undefined;

  constructor(readonly header: string | undefined) {
    if (header !== undefined) this.type = JSON_TYPE.test(header) ? 'json' : TEXT_TYPE.test(header) ? 'text' : 'binary';
    this.#charset = CHARSET.exec(header ?? '')?.[1] ?? 'utf-8';
  }

  decode(body: Buffer, type: BufferedType): unknown {
    if (type === 'binary') return body;
    const text = this.#text(body);
    if (type === 'text') return text;
    try {
      return text === '' ? undefined : parseJson(text);
    } catch {
      throw new Unreadable('not well-formed JSON.');
    }
  }

  #text(body: Buffer): string {
    try {
      const decoder = (this.#decoder ??= new TextDecoder(this.#charset, { fatal: true }));
      // Some versions of Node take a short cut that reads its € and quotation marks as control characters, except in
      // a stream. Each character is one byte, so nothing is held back.
      return decoder.encoding === 'windows-1252' ? decoder.decode(body, { stream: true }) : decoder.decode(body);
    } catch {
      throw new Unreadable(
        `not text in the charset ${quote(this.#charset)}. Have the service name the right one, or use responseType: 'binary'.`,
      );
    }
  }
}
