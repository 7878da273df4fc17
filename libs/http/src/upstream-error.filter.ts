import { STATUS_CODES } from 'node:http';
import { type ArgumentsHost, Catch, HttpException, Logger } from '@nestjs/common';
import { BaseExceptionFilter } from '@nestjs/core';
import { type ErrorCode, NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import { ServiceCallError } from 'nest-cloud-kubernetes/loadbalancer/internal';
import { ResponseError } from './errors.js';

/** Any other failure of a call is a 502. */
const STATUSES: Partial<Record<ErrorCode, number>> = {
  NO_INSTANCES: 503,
  DISCOVERY_FAILED: 503,
  CIRCUIT_OPEN: 503,
  CONCURRENCY_LIMIT: 503,
  OVERLOADED: 503,
  CLOSED: 503,
  CALL_TIMEOUT: 504,
  // This app's own mistakes.
  INVALID_ARGUMENT: 500,
  INVALID_REQUEST: 500,
  STRATEGY_FAILED: 500,
};

function failureIn(thrown: unknown): NestCloudError | undefined {
  const wrapper = thrown as { isAxiosError?: boolean; cause?: unknown } | undefined;
  const error = wrapper?.isAxiosError ? wrapper.cause : thrown;
  if (!(error instanceof NestCloudError)) return undefined;
  return error instanceof ServiceCallError || error.code === 'DISCOVERY_FAILED' ? error : undefined;
}

/** Nest picks a filter by `instanceof`, and axios wraps our errors in its own. */
class UpstreamFailure {
  static [Symbol.hasInstance](thrown: unknown): boolean {
    return failureIn(thrown) !== undefined;
  }
}

/**
 * Answers 502, 503 or 504 when a failed call escapes a controller. The answer holds only the status and its name; the
 * service, pod and cause go to the log. Provide it as `APP_FILTER`, or name it in `@UseFilters`.
 */
@Catch(UpstreamFailure)
export class UpstreamErrorFilter extends BaseExceptionFilter {
  readonly #log = new Logger('ServiceClient');

  override catch(thrown: unknown, host: ArgumentsHost): void {
    const failure = failureIn(thrown)!;
    this.#log.error(failure.message);
    const statusCode = statusOf(failure);
    const answer = new HttpException({ statusCode, message: STATUS_CODES[statusCode] }, statusCode);
    // GraphQL runs global filters too, and has no response to write to.
    if (host.getType() !== 'http') throw answer;
    super.catch(answer, host);
  }
}

/** A service's 401 or 404 is about our call to it, and would mislead our own caller. */
function statusOf(failure: NestCloudError): number {
  if (failure instanceof ResponseError && (failure.status === 503 || failure.status === 504)) return failure.status;
  return STATUSES[failure.code] ?? 502;
}
