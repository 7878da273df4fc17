import type { V1ObjectMeta } from '@kubernetes/client-node';

export interface Resource {
  readonly kind: string;
  /** Empty for the core group. */
  readonly group: string;
  readonly plural: string;
}

export const SERVICES: Resource = { kind: 'Service', group: '', plural: 'services' };
export const ENDPOINT_SLICES: Resource = { kind: 'EndpointSlice', group: 'discovery.k8s.io', plural: 'endpointslices' };
export const CONFIG_MAPS: Resource = { kind: 'ConfigMap', group: '', plural: 'configmaps' };
export const SECRETS: Resource = { kind: 'Secret', group: '', plural: 'secrets' };
export const PODS: Resource = { kind: 'Pod', group: '', plural: 'pods' };
export const NODES: Resource = { kind: 'Node', group: '', plural: 'nodes' };
export const LEASES: Resource = { kind: 'Lease', group: 'coordination.k8s.io', plural: 'leases' };

export type Verb = 'get' | 'list' | 'watch' | 'create' | 'update';

/** A permission that a module needs: one rule of a Role. */
export interface Access {
  readonly resource: Resource;
  readonly verbs: readonly Verb[];
  /** Unset for all namespaces, or for a resource that has none. */
  readonly namespace?: string | undefined;
  /** The rule's `resourceNames`. */
  readonly names?: readonly string[] | undefined;
}

export const READ: readonly Verb[] = ['get', 'list', 'watch'];

/** An object as JSON: unlike in the client library's models, times are text. */
export interface ApiObject {
  readonly metadata?: V1ObjectMeta;
}

export function pathOf({ group, plural }: Resource, namespace?: string, name?: string): string {
  const root = group === '' ? '/api/v1' : `/apis/${group}/v1`;
  const scope = namespace === undefined ? '' : `/namespaces/${encodeURIComponent(namespace)}`;
  return `${root}${scope}/${plural}${name === undefined ? '' : `/${encodeURIComponent(name)}`}`;
}
