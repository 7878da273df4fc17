import { messageOf } from 'nest-cloud-kubernetes/core/internal';
import type { BalancedCall } from '../balancing/balanced-call.js';
import { type CallTrace, ServiceCallError } from '../errors.js';

const CALLERS_FAULTS = new Set(['UND_ERR_INVALID_ARG', 'UND_ERR_NOT_SUPPORTED', 'UND_ERR_REQ_CONTENT_LENGTH_MISMATCH']);

/** Out of file descriptors, local ports or memory. */
const SHORTAGES: readonly unknown[] = ['EMFILE', 'ENFILE', 'EADDRNOTAVAIL', 'ENOBUFS', 'ENOMEM'];

/** Whether this process could not open a connection to any pod. */
export function isCallersShortage(error: unknown): boolean {
  return SHORTAGES.includes((error as NodeJS.ErrnoException | undefined)?.code);
}

/** For an error's list of attempts. */
export function noteOf(error: unknown, isSent: boolean): string {
  const { code } = (error ?? {}) as NodeJS.ErrnoException;
  return `${isSent ? 'connection lost' : 'no connection'}${typeof code === 'string' ? ` (${code})` : ''}`;
}

/** Whether undici refused the request itself, as it would for any pod. */
export function isCallersFault(error: Error): boolean {
  const { code = '' } = error as NodeJS.ErrnoException;
  return CALLERS_FAULTS.has(code) || code === 'ERR_INVALID_ARG_TYPE';
}

export function invalidRequest(error: Error, trace: CallTrace): ServiceCallError {
  // Node's message on a chunk of the wrong type would quote it.
  const isBadChunk = (error as NodeJS.ErrnoException).code === 'ERR_INVALID_ARG_TYPE';
  const reason = isBadChunk ? 'a streamed body must give text or bytes' : messageOf(error);
  return new ServiceCallError('INVALID_REQUEST', `it cannot be sent: ${reason}.`, trace);
}

export function connectionFailure(error: Error, trace: BalancedCall): ServiceCallError {
  // An error of undici's parser holds the bytes that it could not read, which may be cookies.
  const cause = 'data' in error ? Object.assign(error, { data: undefined }) : error;
  const sent = trace.mayHaveArrived ? 'An earlier attempt was declined' : 'Nothing was sent';
  return trace.mayHaveRun
    ? new ServiceCallError('CONNECTION_LOST', `${messageOf(error)}. The request may have arrived.`, trace, { cause })
    : new ServiceCallError('CONNECT_FAILED', `${messageOf(error)}. ${sent}.`, trace, { cause });
}
