import { OutgoingMessage, type ServerResponse } from 'node:http';
import { expectPrivateMember } from './private-member.js';

/** The Content-Type that was sent. In HTTP/1, Node keeps headers that were given to `writeHead` alone only as text. */
export function sentContentType(response: ServerResponse): string {
  const head = (response as { _header?: unknown })._header;
  if (typeof head !== 'string') return String(response.getHeader('content-type') ?? '');
  return /^content-type: (.*)$/im.exec(head)?.[1] ?? '';
}

export function checkResponseHead(): void {
  const consequence = 'a shutdown breaks event streams off instead of ending them';
  expectPrivateMember('_header' in new OutgoingMessage(), "Node's ServerResponse._header", consequence);
}
