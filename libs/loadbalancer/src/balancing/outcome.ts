/**
 * How a call or an attempt ended.
 *
 * | Outcome        | Means                                                                                  |
 * | -------------- | -------------------------------------------------------------------------------------- |
 * | `success`      | The pod did the work. Only this says how fast it is                                    |
 * | `delivered`    | An event was written, and nothing comes back                                           |
 * | `client-error` | The pod answered that the request is wrong, as with 404                                |
 * | `throttled`    | The pod asked for fewer calls, with 429                                                |
 * | `failure`      | The pod answered with an error of its own, or the connection broke                     |
 * | `unreachable`  | No connection, so nothing was sent and the request cannot be to blame                  |
 * | `timeout`      | Time ran out, which may be due to the pod, the route, the load or the caller           |
 * | `cancelled`    | It ended for a reason on the caller's side                                             |
 */
export type Outcome =
  'success' | 'delivered' | 'client-error' | 'throttled' | 'failure' | 'unreachable' | 'timeout' | 'cancelled';

export function isFailure(outcome: Outcome): boolean {
  return outcome === 'failure' || outcome === 'unreachable' || outcome === 'timeout';
}

/** Whether the pod dealt with the request, even if only to find it wrong. */
export function isServed(outcome: Outcome): boolean {
  return outcome === 'success' || outcome === 'client-error';
}

export function outcomeOfStatus(status: number): Outcome {
  if (status < 400) return 'success';
  if (status < 500) return status === 429 ? 'throttled' : 'client-error';
  return 'failure';
}
