import {
  type Absence,
  type AbsenceReason,
  type ErrorCode,
  NestCloudError,
  quote,
  type ServiceInstance,
} from 'nest-cloud-kubernetes/core/internal';

/** One attempt of a call. */
export interface AttemptReport {
  /** The pod's name, or its address where it has none. */
  readonly pod: string;
  /** A `retry` follows a failure. A `backup` ran beside an attempt that was still waiting. */
  readonly reason: 'first' | 'retry' | 'backup';
  /** Such as `status 503`, `ECONNREFUSED` or `no answer`. */
  readonly outcome: string;
}

/** How far a call got. */
export interface CallTrace {
  readonly service: string;
  /** Of the last attempt. */
  readonly instance?: ServiceInstance;
  readonly history?: readonly AttemptReport[];
}

/** A call to a service failed. It never holds the call's headers, query or body. */
export class ServiceCallError extends NestCloudError {
  readonly service: string;
  /** The pod of the last attempt, or its address where it has no name. */
  readonly pod: string | undefined;
  readonly attempts: number;
  readonly history: readonly AttemptReport[];

  constructor(
    code: ErrorCode,
    problem: string,
    { service, instance, history = [] }: CallTrace,
    options?: ErrorOptions,
  ) {
    const pod = instance && podOf(instance);
    const each = history.map(({ pod, outcome }) => `${pod}: ${outcome}`).join('; ');
    const progress = history.length > 1 ? ` (${history.length} attempts: ${each})` : ` (pod ${pod}, 1 attempt)`;
    super(code, `The call to ${quote(service)}${pod === undefined ? '' : progress} failed: ${problem}`, options);
    this.service = service;
    this.pod = pod;
    this.attempts = history.length;
    this.history = history;
  }
}

/** There was nobody to call, and `reason` says why. */
export class NoInstancesError extends ServiceCallError {
  readonly reason: AbsenceReason;

  constructor(service: string, { reason, message, error }: Absence) {
    super('NO_INSTANCES', `it has no instances. ${message}`, { service }, error && { cause: error });
    this.reason = reason;
  }
}

export function closedError(trace: CallTrace): ServiceCallError {
  return new ServiceCallError('CLOSED', 'the application has closed. Await calls before it does.', trace);
}

const REFUSALS = {
  CONCURRENCY_LIMIT: 'as many calls are in flight as its max-concurrent-calls allows.',
  OVERLOADED: 'its calls are running out of time, so it gets only as many as it can answer. This one was not sent.',
  CIRCUIT_OPEN: 'its circuit is open, because too many calls failed. It closes when a trial call succeeds.',
};

export function refusal(code: keyof typeof REFUSALS, service: string): ServiceCallError {
  return new ServiceCallError(code, REFUSALS[code], { service });
}

export function podOf({ podName, uri }: ServiceInstance): string {
  return podName ?? uri;
}
