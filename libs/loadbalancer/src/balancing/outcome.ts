/**
 * How a call or an attempt ended. `unreachable` is a failure in which nothing was sent, so that the request cannot be
 * to blame. `cancelled` is for what is not the pod's fault.
 */
export type Outcome = 'success' | 'failure' | 'unreachable' | 'cancelled';

export function isFailure(outcome: Outcome): boolean {
  return outcome === 'failure' || outcome === 'unreachable';
}
