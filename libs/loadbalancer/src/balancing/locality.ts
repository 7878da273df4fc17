import type { ServiceState } from 'nest-cloud-kubernetes/core';
import type { Policy } from '../settings.js';
import type { Endpoint } from './endpoint.js';

/** The endpoints that calls should stay with while they can, or none if no place is preferred. */
export function nearOnes(endpoints: readonly Endpoint[], policy: Policy, caller: ServiceState['caller']): Endpoint[] {
  const zone = policy.zone ?? caller?.zone;
  if (policy.topologyHints) {
    const forNode = hinted(endpoints, 'nodes', caller?.nodeName);
    const near = forNode.length > 0 ? forNode : hinted(endpoints, 'zones', zone);
    if (near.length > 0) return near;
  }
  if (!policy.zonePreference.enabled || zone === undefined) return [];
  const wanted = zone.toLowerCase();
  return endpoints.filter(({ instance }) => (instance.zone ?? instance.metadata.zone)?.toLowerCase() === wanted);
}

/** As in kube-proxy, hints count only when every endpoint is ready and has one. */
function hinted(endpoints: readonly Endpoint[], kind: 'nodes' | 'zones', place: string | undefined): Endpoint[] {
  if (place === undefined || !endpoints.every(({ instance }) => instance.ready && instance.hints?.[kind].length)) {
    return [];
  }
  return endpoints.filter(({ instance }) => instance.hints?.[kind].includes(place));
}
