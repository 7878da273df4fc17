import type { Endpoint } from '../balancing/endpoint.js';
import { HashRing } from './hash-ring.js';
import { byLatency } from './latency.js';
import type { Picker } from './strategy.js';

/** Every caller sends a key to the same instance, and a change moves only the keys of the instance that came or went. */
export function consistentHash(endpoints: readonly Endpoint[], header: string | undefined): Picker<Endpoint> {
  const withoutKey = byLatency(endpoints);
  // Made when it is needed: a change makes a picker for each route, hint and zone, and many are never used.
  let ring: HashRing | undefined;
  return (call) => {
    const key = header === undefined ? call.key : call.header(header);
    if (key === undefined) return withoutKey(call);
    ring ??= new HashRing(endpoints.map(({ instance }) => instance.instanceId));
    return endpoints[ring.ownerOf(key)]!;
  };
}
