import { Readable } from 'node:stream';
import { parseDuration } from 'nest-cloud-kubernetes/core';
import { type HttpCalls, type HttpTarget, ServiceCallError } from 'nest-cloud-kubernetes/loadbalancer/internal';
import { Answer, isSuccess, type Reading, tooLarge } from './answer.js';
import { decodersOf, decompress } from './encoding/compression.js';
import { Unreadable } from './encoding/response-body.js';
import type { ClientRequest } from './exchange.js';
import { redirected } from './redirect.js';
import type { RouteOptions } from './route-types.js';

const MAX_REDIRECTS = 5;

/** Sends a route's requests, follows their redirects and undoes compression. Interceptors see none of that. */
export class Transport {
  constructor(
    private readonly client: { readonly calls: HttpCalls; readonly target: HttpTarget },
    private readonly reading: Reading,
    private readonly options: Pick<RouteOptions, 'followRedirects' | 'idempotent' | 'backup'>,
  ) {}

  send(request: ClientRequest, redirects = 0): Promise<Answer> {
    const { calls, target } = this.client;
    const { method, route, path, headers, body, signal, timeout } = request;
    const startedAt = timeout === undefined ? 0 : performance.now();
    return new Promise<Answer>((resolve, reject) => {
      const arrived = (answer: Answer): void => {
        const isPlain = answer.headers.location === undefined && answer.headers['content-encoding'] === undefined;
        resolve(isPlain ? answer : this.#pursue(request, answer, redirects, startedAt));
      };
      const { idempotent, backup } = this.options;
      const outgoing = { method, route, path, headers, body, timeout, idempotent, backup };
      calls.send(target, outgoing, new Answer(this.reading, signal, arrived, reject));
    });
  }

  async #pursue(request: ClientRequest, answer: Answer, redirects: number, startedAt: number): Promise<Answer> {
    const mayFollow = this.options.followRedirects && redirects < MAX_REDIRECTS && !isSuccess(answer.status);
    const next = mayFollow ? redirected(request, answer, this.client.target) : undefined;
    if (!next) return this.#decompressed(answer, request.method);
    if (next.timeout !== undefined) {
      next.timeout = Math.max(1, Math.round(parseDuration(next.timeout) - (performance.now() - startedAt)));
    }
    return this.send(next, redirects + 1);
  }

  async #decompressed(answer: Answer, method: string): Promise<Answer> {
    const { 'content-encoding': coding, 'content-length': length, ...headers } = answer.headers;
    const { body, status } = answer;
    const isEmpty = Buffer.isBuffer(body) ? body.length === 0 : method === 'HEAD' || status === 204 || length === '0';
    if (coding === undefined || isEmpty) return answer;
    try {
      answer.body = Buffer.isBuffer(body)
        ? await this.#inflated(body, String(coding), answer)
        : decompress(body, String(coding));
      answer.headers = headers;
    } catch (error) {
      if (error instanceof ServiceCallError) throw error;
      // The status matters more than a body that is not what it claims to be.
      if (!isSuccess(status)) return answer;
      const problem = error instanceof Unreadable ? error.message : 'not compressed as its Content-Encoding says.';
      throw new ServiceCallError(
        'INVALID_RESPONSE',
        `the answer to ${this.reading.label} is ${problem}`,
        answer.trace!,
      );
    }
    return answer;
  }

  /** The limit holds for each layer: one in the middle may be gigabytes that decode to nothing. */
  async #inflated(body: Buffer, coding: string, answer: Answer): Promise<Buffer> {
    let layer = body;
    for (const decode of decodersOf(coding)) layer = await this.#whole(decode(Readable.from(layer)), answer);
    return layer;
  }

  async #whole(stream: AsyncIterable<Buffer>, answer: Answer): Promise<Buffer> {
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of stream) {
      bytes += chunk.length;
      if (bytes > this.reading.maxBytes) throw tooLarge(this.reading, answer.trace!);
      chunks.push(chunk);
    }
    return Buffer.concat(chunks, bytes);
  }
}
