import type { IncomingHttpHeaders, IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';

/** One request and its response. Node's HTTP/2 compatibility layer gives both protocols this one shape. */
export class Exchange {
  readonly method: string;
  readonly target: string;
  readonly headers: IncomingHttpHeaders;
  /** Aborted once the response has ended or the client has gone. */
  readonly signal: AbortSignal;

  constructor(
    private readonly request: IncomingMessage,
    private readonly response: ServerResponse,
    /** Resets the TCP connection. */
    readonly reset: () => void,
  ) {
    const closed = new AbortController();
    this.method = request.method ?? 'GET';
    this.target = request.url ?? '/';
    this.headers = request.headers;
    this.signal = closed.signal;
    response.on('close', () => closed.abort());
    // A write may race with the client's leaving.
    response.on('error', () => closed.abort());
  }

  /** `undefined` for a body over the limit. */
  async readBody(maxBytes: number): Promise<string | undefined> {
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of this.request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      bytes += chunk.length;
      if (bytes <= maxBytes) chunks.push(chunk);
    }
    return bytes <= maxBytes ? Buffer.concat(chunks).toString() : undefined;
  }

  begin(status: number, headers: OutgoingHttpHeaders): void {
    this.response.writeHead(status, headers);
    if (this.request.httpVersionMajor === 1) this.response.flushHeaders();
  }

  write(chunk: string | Buffer): void {
    this.response.write(chunk);
  }

  end(): void {
    this.response.end();
  }

  onClose(listener: () => void): void {
    this.signal.addEventListener('abort', listener);
  }
}
