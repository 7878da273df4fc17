import { isAnyArrayBuffer } from 'node:util/types';
import { invalidArgument } from '../errors.js';
import type { ClientRequest } from '../exchange.js';
import type { BodyType } from '../route-types.js';
import { multipart, urlEncoded } from './fields.js';
import { writeJson } from './json.js';

const CONTENT_TYPES = {
  json: 'application/json',
  text: 'text/plain; charset=utf-8',
  form: 'application/x-www-form-urlencoded',
  binary: 'application/octet-stream',
};

/** Encodes `body` into the request. A content type that the caller gave is kept, except for a multipart's. */
export function setBody(request: ClientRequest, body: unknown, declared: BodyType | undefined): void {
  const type = declared ?? typeOf(body);
  if (type === 'multipart') {
    request.body = multipart(body);
    // It must name the boundary, which is chosen when the form is sent.
    delete request.headers['content-type'];
    return;
  }
  request.body = encode(body, type);
  request.headers['content-type'] ??= (type === 'binary' && body instanceof Blob && body.type) || CONTENT_TYPES[type];
}

function typeOf(body: unknown): BodyType | 'binary' {
  if (typeof body === 'string') return 'text';
  if (typeof body !== 'object' || body === null) return 'json';
  if (ArrayBuffer.isView(body) || Symbol.asyncIterator in body) return 'binary';
  if (!(Symbol.toStringTag in body)) return 'json';
  if (body instanceof Blob || isAnyArrayBuffer(body)) return 'binary';
  if (body instanceof URLSearchParams) return 'form';
  return body[Symbol.toStringTag] === 'FormData' ? 'multipart' : 'json';
}

function encode(body: unknown, type: keyof typeof CONTENT_TYPES): ClientRequest['body'] {
  switch (type) {
    case 'json':
      return writeJson(body);
    case 'form':
      return urlEncoded(body, 'body');
    case 'text':
      if (typeof body !== 'string') throw invalidArgument('body must be a text.');
      return body;
    case 'binary':
      return isAnyArrayBuffer(body) ? new Uint8Array(body) : (body as ClientRequest['body']);
  }
}
