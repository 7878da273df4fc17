import { NestCloudError, quote } from 'nest-cloud-kubernetes/core/internal';

export interface Kind {
  readonly kind: string;
  /** The plural in URLs and in RBAC rules. */
  readonly resource: string;
  readonly group: string;
  readonly apiVersion: string;
  readonly namespaced: boolean;
}

function define(kind: string, group = '', namespaced = true): Kind {
  return { kind, resource: `${kind.toLowerCase()}s`, group, apiVersion: group ? `${group}/v1` : 'v1', namespaced };
}

export const KINDS: readonly Kind[] = [
  define('Service'),
  define('EndpointSlice', 'discovery.k8s.io'),
  define('ConfigMap'),
  define('Secret'),
  define('Pod'),
  define('Event'),
  define('Lease', 'coordination.k8s.io'),
  define('Node', '', false),
];

/** Answered but never stored. */
export const ACCESS_REVIEW: Kind = define('SelfSubjectAccessReview', 'authorization.k8s.io', false);

/** Takes `ConfigMap` or `configmaps`. */
export function kindNamed(name: string): Kind {
  const found = KINDS.find(({ kind, resource }) => name === kind || name === resource);
  if (found) return found;
  const known = KINDS.map(({ kind }) => kind).join(', ');
  throw new NestCloudError('UNKNOWN_KIND', `The embedded API server holds no ${quote(String(name))}. Use: ${known}.`);
}
