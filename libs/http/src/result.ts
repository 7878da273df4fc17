import { isValidatedClass } from 'nest-cloud-kubernetes/environment/internal';
import { type CallTrace, ServiceCallError } from 'nest-cloud-kubernetes/loadbalancer/internal';
import { Answer, isSuccess } from './answer.js';
import { fitNothing, fitText, fitValue } from './encoding/fitting.js';
import { type BufferedType, Content, type Unreadable } from './encoding/response-body.js';
import { type Check, checkOf, SchemaError } from './encoding/validation.js';
import { ResponseError } from './errors.js';
import type { ClientResponse } from './exchange.js';
import type { RouteOptions } from './route-types.js';

/** The `Accept` of a route that says what it gives. */
export function acceptOf({ response, responseType }: RouteOptions): string | undefined {
  if (responseType) return responseType === 'json' ? 'application/json' : undefined;
  if (!response) return undefined;
  const isData = isValidatedClass(response) || /object|array|record/.test(String((response as { type?: string }).type));
  // Spring sends a String unquoted, and labels it with the first type that is asked for.
  return `${isData ? '' : 'text/plain, '}application/json, */*;q=0.8`;
}

/** Turns a route's answers into what its caller gets. */
export class ResultReader {
  readonly #check: Check | undefined;
  /** Of the last answer, since the next is nearly always the same. */
  #content = new Content(undefined);

  constructor(
    private readonly service: string,
    private readonly label: string,
    private readonly options: RouteOptions,
  ) {
    this.#check = checkOf(options.response);
  }

  /** The result, or a promise of it. Throws `ResponseError` for a status that is not 2xx. */
  read(response: ClientResponse): unknown {
    const { status, headers } = response;
    if (status === 404 && this.options.dismiss404) return undefined;
    if (!isSuccess(status)) {
      throw new ResponseError(
        this.label,
        { status, headers, body: this.#errorBody(response) },
        this.#traceOf(response),
      );
    }
    const decoded = this.#decoded(response);
    const body = this.#check ? this.#checked(this.#check, decoded, response) : decoded;
    if (!this.options.fullResponse) return body;
    return Promise.resolve(body).then((value) => ({ status, headers, body: value }));
  }

  #decoded(response: ClientResponse): unknown {
    const { body } = response;
    const { responseType, response: schema } = this.options;
    if (!Buffer.isBuffer(body) || responseType === 'stream') return body;
    const content = this.#contentOf(response);
    const type: BufferedType | undefined = responseType ?? content.type;
    // An empty text is a value, but 204 and HEAD have none whatever their content type.
    if (body.length === 0 && !responseType && (type !== 'text' || response.status === 204)) return undefined;
    try {
      return content.decode(body, type ?? (schema ? 'json' : 'text'));
    } catch (error) {
      const problem = `the answer to ${this.label} is ${(error as Unreadable).message}`;
      throw new ServiceCallError('INVALID_RESPONSE', problem, this.#traceOf(response));
    }
  }

  async #checked(check: Check, body: unknown, response: ClientResponse): Promise<unknown> {
    const isText = typeof body === 'string' && !this.options.responseType && this.#contentOf(response).type === 'text';
    const fit = await (body === undefined ? fitNothing(check) : isText ? fitText(check, body) : fitValue(check, body));
    if (!fit.issues) return fit.value;
    const subject = `the answer to ${this.label}`;
    throw new SchemaError('INVALID_RESPONSE', subject, fit.issues, this.#traceOf(response), fit.remedy);
  }

  /** The status matters more than a body that is not what it claims to be. */
  #errorBody(response: ClientResponse): unknown {
    const { body } = response;
    if (!Buffer.isBuffer(body)) return body;
    const content = this.#contentOf(response);
    try {
      return content.decode(body, content.type ?? 'text');
    } catch {
      return body.toString();
    }
  }

  #contentOf({ headers }: ClientResponse): Content {
    const header = headers['content-type']?.toString();
    return header === this.#content.header ? this.#content : (this.#content = new Content(header));
  }

  /** An interceptor may have made the answer itself. */
  #traceOf(response: ClientResponse): CallTrace {
    return (response instanceof Answer ? response.trace : undefined) ?? { service: this.service };
  }
}
