import { type CallTrace, ServiceCallError } from 'nest-cloud-kubernetes/loadbalancer/internal';
import { Answer, isSuccess } from './answer.js';
import { type BufferedType, decodeBody, typeOfContent } from './encoding/response-body.js';
import { SchemaError, validate } from './encoding/validation.js';
import { ResponseError } from './errors.js';
import type { ClientResponse } from './exchange.js';
import type { RouteOptions } from './route-types.js';

/** Turns a route's answers into what its caller gets. */
export class ResultReader {
  constructor(
    private readonly service: string,
    private readonly label: string,
    private readonly options: RouteOptions,
  ) {}

  /** The result, or a promise of it. Throws `ResponseError` for a status that is not 2xx. */
  read(response: ClientResponse): unknown {
    const { status } = response;
    if (status === 404 && this.options.dismiss404) return undefined;
    if (!isSuccess(status)) throw this.#statusError(response);
    const body = this.#checked(this.#decoded(response), response);
    if (!this.options.fullResponse) return body;
    return Promise.resolve(body).then((value) => ({ status, headers: response.headers, body: value }));
  }

  #decoded(response: ClientResponse): unknown {
    const { body } = response;
    const { responseType, response: schema } = this.options;
    if (!Buffer.isBuffer(body) || responseType === 'stream') return body;
    const type = responseType ?? typeOf(response);
    // An empty text is a value, but 204 and HEAD have none whatever their content type.
    if (body.length === 0 && !responseType && (type !== 'text' || response.status === 204)) return undefined;
    try {
      return decodeBody(body, type ?? (schema ? 'json' : 'text'));
    } catch {
      // The parser's own message quotes the body.
      const problem = `the answer to ${this.label} is not well-formed JSON.`;
      throw new ServiceCallError('INVALID_RESPONSE', problem, this.#traceOf(response));
    }
  }

  #checked(body: unknown, response: ClientResponse): unknown {
    const schema = this.options.response;
    if (!schema) return body;
    return validate(
      schema,
      body,
      (issues) => new SchemaError('INVALID_RESPONSE', `the answer to ${this.label}`, issues, this.#traceOf(response)),
    );
  }

  #statusError(response: ClientResponse): ResponseError {
    const { status, headers } = response;
    return new ResponseError(this.label, { status, headers, body: errorBody(response) }, this.#traceOf(response));
  }

  /** An interceptor may have made the answer itself. */
  #traceOf(response: ClientResponse): CallTrace {
    return (response instanceof Answer ? response.trace : undefined) ?? { service: this.service };
  }
}

function typeOf(response: ClientResponse): BufferedType | undefined {
  const contentType = response.headers['content-type']?.toString();
  return contentType === undefined ? undefined : typeOfContent(contentType);
}

/** The status matters more than a body that is not what it claims to be. */
function errorBody(response: ClientResponse): unknown {
  const { body } = response;
  if (!Buffer.isBuffer(body)) return body;
  try {
    return decodeBody(body, typeOf(response) ?? 'text');
  } catch {
    return decodeBody(body, 'text');
  }
}
