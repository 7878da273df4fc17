import { type ErrorCode, type Log, messageOf, NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import type { Exchange } from './exchange.js';

const STATUS_OF: Readonly<Partial<Record<ErrorCode, number>>> = {
  EUREKA_BODY_INVALID: 400,
  EUREKA_UNAUTHORIZED: 401,
  EUREKA_FORBIDDEN: 403,
  EUREKA_WARMING_UP: 403,
  EUREKA_TOO_LARGE: 413,
  EUREKA_MEDIA_TYPE: 415,
  EUREKA_REGISTRY_FULL: 503,
  EUREKA_BUSY: 503,
};

export function statusOf(error: unknown): number {
  return (error instanceof NestCloudError ? STATUS_OF[error.code] : undefined) ?? 500;
}

/** Tells the caller what was wrong with its request. Only a fault of the registry's own is logged. */
export function answerFailure(exchange: Exchange, error: unknown, log: Log): void {
  const { request, response } = exchange;
  if (request.socket.destroyed || response.headersSent) return void response.destroy();
  const status = statusOf(error);
  if (status >= 500) log.error(`A request failed: ${messageOf(error)}`);
  // Node discards the rest of a body that nobody has begun to read, but not of one that was left half read.
  request.resume();
  exchange.send(status, 'text/plain; charset=utf-8', status === 500 ? 'Internal error' : messageOf(error), {
    'x-content-type-options': 'nosniff',
    ...(status === 401 && { 'www-authenticate': 'Basic realm="Eureka", charset="UTF-8"' }),
    ...(status === 413 && { connection: 'close' }),
  });
}
