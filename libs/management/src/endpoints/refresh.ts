import { messageOf } from 'nest-cloud-kubernetes/core/internal';
import type { Environment } from 'nest-cloud-kubernetes/environment';
import { type Answer, type Endpoint, failure, json } from '../exchange.js';

/** Reads every source again. However many ask, one read runs and one waits, so the API server is not flooded. */
export function refreshEndpoint(environment: Environment): Endpoint {
  let latest: Promise<Answer | void> = Promise.resolve();
  let waiting: Promise<Answer> | undefined;
  const refresh = async (): Promise<Answer> => {
    // From here on a caller's edit may come too late for this read.
    waiting = undefined;
    try {
      return json(await environment.refresh());
    } catch (error) {
      return failure(409, messageOf(error));
    }
  };
  const answer = (): Promise<Answer> => {
    waiting ??= latest.then(refresh);
    latest = waiting;
    return waiting;
  };
  return { method: 'POST', answer };
}
