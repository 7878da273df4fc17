import { parseDuration } from 'nest-cloud-kubernetes/core';
import type { Policy } from '../settings.js';
import type { HttpRequest } from './contract.js';

/** What a call is waiting for. In `paused` it is the caller who keeps it waiting. */
export type Phase = 'discovery' | 'upload' | 'answer' | 'download' | 'paused';

/** How long one call may wait in each phase. */
export class TimeLimits {
  /** The end of the overall limit. */
  deadline: number;
  readonly overallMs: number;
  readonly #idleMs: number;

  constructor(timeouts: Policy['timeouts'], request: HttpRequest, now: number) {
    // To undici, a limit of 0 means none.
    const askedMs = request.timeout === undefined ? request.headersTimeout : parseDuration(request.timeout) || 1;
    this.overallMs = (askedMs ?? timeouts.overall) || Infinity;
    this.#idleMs = (request.bodyTimeout ?? timeouts.idle) || Infinity;
    this.deadline = now + this.overallMs;
  }

  /** The time that an upload took does not count. */
  restart(now: number): void {
    this.deadline = now + this.overallMs;
  }

  dueAt(phase: Phase, now: number): number {
    switch (phase) {
      case 'discovery':
      case 'answer':
        return this.deadline;
      case 'upload':
      case 'download':
        return now + this.#idleMs;
      case 'paused':
        return Infinity;
    }
  }

  /** What ran out, and which setting allows more. */
  describe(phase: Phase): string {
    if (phase === 'upload' || phase === 'download') {
      return `the ${phase} stood still for ${this.#idleMs} ms (timeouts.idle).`;
    }
    const awaited = phase === 'discovery' ? 'no answer from discovery' : 'no complete answer';
    return `${awaited} within ${this.overallMs} ms (the call's timeout, or timeouts.overall).`;
  }
}
