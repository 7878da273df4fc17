import type { ServiceState } from 'nest-cloud-kubernetes/core';
import type { Policy } from '../settings.js';
import { pickerFor } from '../strategies/picker.js';
import type { CallInfo, Picker } from '../strategies/strategy.js';
import type { Endpoint } from './endpoint.js';
import { nearOnes } from './locality.js';

export function isUsable({ standing, gone }: Endpoint): boolean {
  return !gone && (standing === 'active' || standing === 'probation');
}

/** Where a further attempt may go: to a running pod of the call's own route or hint, to any in service, or to any at all. */
export type Reach = 'same-route' | 'usable' | 'any';

/** The endpoints that one kind of call may go to, sorted in advance so that a pick does no filtering. */
export class Subset {
  readonly #usable: readonly Endpoint[];
  readonly #near: readonly Endpoint[];
  readonly #pickAny: Picker<Endpoint>;
  readonly #pickNear: Picker<Endpoint> | undefined;

  /** `members` must not be empty. */
  constructor(
    readonly members: readonly Endpoint[],
    private readonly policy: Policy,
    caller: ServiceState['caller'],
    pinsCalls: boolean,
  ) {
    const avoidsStalls = !pinsCalls && members.some((member) => isUsable(member) && !member.stalled);
    const takesCalls = (member: Endpoint): boolean => isUsable(member) && !(avoidsStalls && member.stalled);
    const usable = members.filter(takesCalls);
    this.#usable = usable;
    this.#near = nearOnes(members, policy, caller).filter(takesCalls);
    // A failing pod is better than none.
    this.#pickAny = pickerFor(usable.length > 0 ? usable : members, policy);
    this.#pickNear = this.#near.length > 0 ? pickerFor(this.#near, policy) : undefined;
  }

  /** Whether a first attempt could go there. */
  prefers(endpoint: Endpoint): boolean {
    return (this.#near.length > 0 ? this.#near : this.#usable).includes(endpoint);
  }

  pick(call: CallInfo): Endpoint {
    const near = this.#pickNear?.(call);
    const { enabled, maxInFlight } = this.policy.zonePreference;
    if (near && !(enabled && near.inFlight >= maxInFlight)) return near;
    return this.#pickAny(call);
  }

  /** One that the call has not tried: a near one, else any, else, if the call is `desperate`, an ejected one. */
  pickAnother(call: CallInfo, tried: readonly Endpoint[], desperate: boolean): Endpoint | undefined {
    for (const tier of [this.#near, this.#usable, desperate ? this.members : []]) {
      const untried = tier.filter((endpoint) => !tried.includes(endpoint));
      if (untried.length > 0) return pickerFor(untried, this.policy)(call);
    }
    return undefined;
  }
}
