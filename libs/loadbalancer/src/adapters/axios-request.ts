import { PassThrough, type Readable, Writable } from 'node:stream';
import type { Dispatcher } from 'undici';

/** Node's client takes these from its caller. undici runs the connection itself, and would refuse the request. */
const CONNECTION_HEADER = /^(transfer-encoding|keep-alive|expect)$/i;

/** What axios would give to `http.request`. */
export interface NodeRequestOptions {
  readonly protocol: string;
  readonly hostname: string;
  readonly port: string;
  readonly path: string;
  readonly method: string;
  readonly headers: Record<string, string | string[]>;
  readonly auth?: string;
}

/**
 * As much of Node's `ClientRequest` as axios uses, on a dispatcher. Axios thus keeps doing all its own work: bodies,
 * decompression, progress, limits and errors.
 */
export class AxiosRequest extends Writable {
  readonly #written: Buffer[] = [];
  #upload: PassThrough | undefined;
  #timer: NodeJS.Timeout | undefined;
  #answered = false;

  constructor(
    private readonly send: (options: Dispatcher.RequestOptions) => Promise<Dispatcher.ResponseData>,
    private readonly options: NodeRequestOptions,
    private readonly onResponse: (response: Readable) => void,
  ) {
    super({ autoDestroy: false });
    // Axios pipes a stream, and writes any other body whole, which can then be sent again.
    this.once('pipe', () => this.#start((this.#upload = new PassThrough())));
  }

  setTimeout(ms: number, onTimeout?: () => void): this {
    clearTimeout(this.#timer);
    if (ms > 0 && onTimeout) this.#timer = setTimeout(onTimeout, ms);
    return this;
  }

  override _write(chunk: Buffer, _encoding: string, done: () => void): void {
    // The dispatcher reports why an upload failed.
    if (this.#upload) return void this.#upload.write(chunk, () => done());
    this.#written.push(chunk);
    done();
  }

  override _final(done: () => void): void {
    if (this.#upload) this.#upload.end();
    else this.#start(this.#written.length > 1 ? Buffer.concat(this.#written) : this.#written[0]);
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    clearTimeout(this.#timer);
    if (error || !this.#answered) this.emit('abort');
    done(error);
  }

  #start(body: Buffer | Readable | undefined): void {
    const { protocol, hostname, port, path, method, auth } = this.options;
    const origin = `${protocol}//${hostname}${port ? `:${port}` : ''}`;
    const basic = auth && { authorization: `Basic ${Buffer.from(auth).toString('base64')}` };
    const headers: NodeRequestOptions['headers'] = { ...this.options.headers, ...basic };
    for (const name in headers) if (CONNECTION_HEADER.test(name)) delete headers[name];
    this.send({ origin, path, method, headers, body, signal: this })
      .then((response) => this.#answer(response))
      .catch((error: Error) => this.destroy(error));
  }

  #answer({ body, statusCode, statusText, headers }: Dispatcher.ResponseData): void {
    clearTimeout(this.#timer);
    this.#answered = true;
    // Node joins repeated headers, and always gives cookies as a list.
    for (const [name, value] of Object.entries(headers)) {
      if (name === 'set-cookie') headers[name] = [value ?? []].flat();
      else if (Array.isArray(value)) headers[name] = value.join(', ');
    }
    body.on('error', () => {});
    this.onResponse(Object.assign(body, { statusCode, statusMessage: statusText, headers }));
  }
}
