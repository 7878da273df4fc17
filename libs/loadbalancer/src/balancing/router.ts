import type { ServiceState } from 'nest-cloud-kubernetes/core';
import type { Policy } from '../settings.js';
import type { CallInfo } from '../strategies/strategy.js';
import type { Endpoint } from './endpoint.js';
import { isUsable, Subset } from './subset.js';

type Route = NonNullable<Policy['routes']>[number];

export function hasMetadata({ instance }: Endpoint, wanted: Readonly<Record<string, string>> = {}): boolean {
  return Object.entries(wanted).every(([key, value]) => instance.metadata[key] === value);
}

/** Says which endpoints a call may go to. It is a snapshot, made anew when instances, standings or settings change. */
export class Router {
  readonly #routes: { readonly route: Route; readonly subset: Subset }[] = [];
  readonly #byHint = new Map<string, Subset>();
  readonly #hintHeader: string;
  readonly #defaultHint: string | undefined;
  readonly #rest: Subset;

  /** `endpoints` must not be empty. */
  constructor(
    serviceId: string,
    endpoints: readonly Endpoint[],
    policy: Policy,
    caller: ServiceState['caller'],
    pinsCalls: boolean,
  ) {
    const subsetOf = (members: readonly Endpoint[]): Subset => new Subset(members, policy, caller, pinsCalls);
    const routed = new Set<Endpoint>();
    for (const route of policy.routes ?? []) {
      const members = endpoints.filter((endpoint) => hasMetadata(endpoint, route.metadata));
      for (const member of members) routed.add(member);
      if (members.some(isUsable)) this.#routes.push({ route, subset: subsetOf(members) });
    }
    for (const [hint, members] of groupByHint(endpoints)) {
      if (members.some(isUsable)) this.#byHint.set(hint, subsetOf(members));
    }
    // A canary gets the calls of its route and no others, unless it is all that is left.
    const rest = endpoints.filter((endpoint) => !routed.has(endpoint));
    this.#rest = subsetOf(rest.length > 0 ? rest : endpoints);
    this.#hintHeader = policy.hintHeaderName;
    this.#defaultHint = policy.hint?.[serviceId] ?? policy.hint?.default;
  }

  /** `canaryRoll` is the call's random number from 0 to 100, which keeps its retries on the side of a split where it began. */
  subsetFor(call: CallInfo, canaryRoll: number): Subset {
    return this.#routed(call, canaryRoll) ?? this.#hinted(call) ?? this.#rest;
  }

  /** Where calls go that no route or hint takes. */
  get rest(): Subset {
    return this.#rest;
  }

  #routed(call: CallInfo, canaryRoll: number): Subset | undefined {
    if (this.#routes.length === 0) return undefined;
    const asked = this.#routes.find(({ route }) => asksFor(call, route));
    if (asked) return asked.subset;
    let share = 0;
    return this.#routes.find(({ route }) => canaryRoll < (share += route.percent ?? 0))?.subset;
  }

  #hinted(call: CallInfo): Subset | undefined {
    if (this.#byHint.size === 0) return undefined;
    const hint = call.header(this.#hintHeader) ?? this.#defaultHint;
    return hint === undefined ? undefined : this.#byHint.get(hint);
  }
}

function asksFor(call: CallInfo, { header, value }: Route): boolean {
  const given = header === undefined ? undefined : call.header(header);
  return given !== undefined && (value === undefined || given === value);
}

function groupByHint(endpoints: readonly Endpoint[]): Map<string, Endpoint[]> {
  const groups = new Map<string, Endpoint[]>();
  for (const endpoint of endpoints) {
    const { hint } = endpoint.instance.metadata;
    if (hint === undefined) continue;
    if (!groups.get(hint)?.push(endpoint)) groups.set(hint, [endpoint]);
  }
  return groups;
}
