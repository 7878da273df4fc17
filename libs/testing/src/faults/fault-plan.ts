import { STATUS_CODES } from 'node:http';
import type { ApiRequest } from '../api/api-request.js';
import type { AccessRule } from '../api/rbac.js';
import { Refusal } from '../api/status.js';

export interface StagedFailure {
  readonly status: number;
  /** How many requests fail; `Infinity` lasts until `reset()`. The default is 1. */
  readonly times?: number;
  readonly retryAfterSeconds?: number;
  /** Which requests fail. The default is all. */
  readonly match?: (request: ApiRequest) => boolean;
}

/** The lasting faults: `Faults` sets them, and requests consult them. */
export class FaultPlan {
  failures: (StagedFailure & { remaining: number })[] = [];
  rules: readonly AccessRule[] | undefined = undefined;
  delayMs = 0;
  pieceBytes = Infinity;
  endsWatchesAtOnce = false;
  expiredAs: 'status' | 'event' = 'event';

  constructor(public token: string | undefined) {}

  takeFailure(request: ApiRequest): Refusal | undefined {
    const failure = this.failures.find(({ match, remaining }) => remaining > 0 && (match?.(request) ?? true));
    if (!failure) return undefined;
    failure.remaining--;
    this.failures = this.failures.filter(({ remaining }) => remaining > 0);
    const { status, retryAfterSeconds } = failure;
    const details = retryAfterSeconds === undefined ? undefined : { retryAfterSeconds };
    return new Refusal(status, STATUS_CODES[status] ?? 'Failure', details);
  }

  /** Back to a healthy server that wants the same token. */
  clear(): void {
    Object.assign(this, new FaultPlan(this.token));
  }
}
