import type { ErrorCode } from './error-code.js';

/**
 * Every error that this package raises. The message names the cause and the remedy and may be reworded;
 * `code` is stable, so branch on that.
 */
export class NestCloudError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
    this.name = new.target.name;
  }
}

/** The message of anything thrown. Node's own errors fail `instanceof Error` inside jest, so this goes by shape. */
export function messageOf(error: unknown): string {
  const { message, code } = (error ?? {}) as { message?: string; code?: string };
  return message || code || String(error);
}

const MAX_QUOTED_LENGTH = 200;

/** Text from outside, made fit for a message or a log line: quoted, on one line, and short. */
export function quote(text: string): string {
  return JSON.stringify(text.length > MAX_QUOTED_LENGTH ? `${text.slice(0, MAX_QUOTED_LENGTH)}...` : text);
}
