import type { CallInfo } from '../strategies/strategy.js';
import type { Endpoint } from './endpoint.js';
import { isUsable, type Subset } from './subset.js';

/** `sessionAffinity: ClientIP`. The client is this process, so all its calls stay with one endpoint. */
export class Affinity {
  #endpoint: Endpoint | undefined;
  #checkedAgainst: Subset | undefined;
  #lastUsedAt = 0;

  pick(subset: Subset, call: CallInfo, timeoutMs: number, now: number): Endpoint {
    let endpoint = this.#endpoint;
    if (endpoint && subset !== this.#checkedAgainst && !subset.members.includes(endpoint)) endpoint = undefined;
    if (!endpoint || !isUsable(endpoint) || now - this.#lastUsedAt > timeoutMs) endpoint = subset.pick(call);
    this.#endpoint = endpoint;
    this.#checkedAgainst = subset;
    this.#lastUsedAt = now;
    return endpoint;
  }
}
