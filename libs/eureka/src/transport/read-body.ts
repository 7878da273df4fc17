import type { Readable } from 'node:stream';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import { malformed } from '../wire/fields.js';

type Headers = Readonly<Record<string, string | string[] | undefined>>;

/** A request's or an answer's body, unzipped. `maxBytes` holds for both sizes. Past it, the stream is left open. */
export async function readBody(stream: Readable, headers: Headers, maxBytes: number): Promise<Buffer> {
  const tooLarge = (): Error => new NestCloudError('EUREKA_TOO_LARGE', `The body is larger than ${maxBytes} bytes`);
  if (Number(headers['content-length']) > maxBytes) throw tooLarge();
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > maxBytes) throw tooLarge();
    chunks.push(chunk);
  }
  const bytes = Buffer.concat(chunks);
  if (headers['content-encoding'] !== 'gzip' || size === 0) return bytes;
  return promisify(gunzip)(bytes, { maxOutputLength: maxBytes }).catch(({ code }: NodeJS.ErrnoException) => {
    throw code === 'ERR_BUFFER_TOO_LARGE' ? tooLarge() : malformed('The body is not valid gzip');
  });
}
