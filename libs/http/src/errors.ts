import { NestCloudError } from 'nest-cloud-kubernetes/core';
import { type CallTrace, ServiceCallError } from 'nest-cloud-kubernetes/loadbalancer/internal';
import type { FullResponse, ResponseHeaders } from './exchange.js';

/** The service answered with a status other than 2xx. */
export class ResponseError extends ServiceCallError {
  readonly status: number;
  // Private, so that logging or serialising the error shows no cookie and nothing that the service echoed.
  readonly #response: FullResponse;

  constructor(route: string, response: FullResponse, trace: CallTrace) {
    super('ERROR_STATUS', `${route} was answered with status ${response.status}.`, trace);
    this.status = response.status;
    this.#response = response;
  }

  get headers(): ResponseHeaders {
    return this.#response.headers;
  }

  /** Decoded by its content type. */
  get body(): unknown {
    return this.#response.body;
  }
}

/** A client or route is declared wrongly. This stops the boot. */
export function invalidClient(problem: string): NestCloudError {
  return new NestCloudError('INVALID_CLIENT', problem);
}

/** The message must name the argument, and never repeat its value. */
export function invalidArgument(problem: string): NestCloudError {
  return new NestCloudError('INVALID_ARGUMENT', problem);
}
