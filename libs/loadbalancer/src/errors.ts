import {
  type Absence,
  type AbsenceReason,
  type ErrorCode,
  NestCloudError,
  quote,
  type ServiceInstance,
} from 'nest-cloud-kubernetes/core/internal';

/** How far a call got. */
export interface CallTrace {
  readonly service: string;
  /** Of the last attempt. */
  readonly instance?: ServiceInstance;
  readonly attempts?: number;
}

/** A call to a service failed. It never holds the call's headers, query or body. */
export class ServiceCallError extends NestCloudError {
  readonly service: string;
  /** The pod of the last attempt, or its address where it has no name. */
  readonly pod: string | undefined;
  readonly attempts: number;

  constructor(
    code: ErrorCode,
    problem: string,
    { service, instance, attempts = 0 }: CallTrace,
    options?: ErrorOptions,
  ) {
    const pod = instance && (instance.podName ?? instance.uri);
    const progress = pod === undefined ? '' : ` (pod ${pod}, ${attempts} ${attempts === 1 ? 'attempt' : 'attempts'})`;
    super(code, `The call to ${quote(service)}${progress} failed: ${problem}`, options);
    this.service = service;
    this.pod = pod;
    this.attempts = attempts;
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
