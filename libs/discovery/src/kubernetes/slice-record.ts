import type { V1Endpoint, V1EndpointSlice } from '@kubernetes/client-node';
import { hostAndPort, type ServiceInstance, type TopologyHints } from 'nest-cloud-kubernetes/core/internal';
import type { Mirrored } from 'nest-cloud-kubernetes/kubernetes/internal';
import { type Port, transportOf } from '../ports.js';
import type { SharedValues } from './shared-values.js';

export const SERVICE_NAME_LABEL = 'kubernetes.io/service-name';

/** The part of an instance that does not depend on its Service or its port. */
export type Endpoint = Pick<
  ServiceInstance,
  'instanceId' | 'host' | 'ready' | 'terminating' | 'podName' | 'nodeName' | 'zone' | 'hints'
>;

/** What discovery keeps of an EndpointSlice. */
export interface SliceRecord extends Mirrored {
  readonly name: string;
  readonly namespace: string;
  readonly service: string;
  readonly family: string;
  /** Named as the Service's ports, but with the pods' numbers. */
  readonly ports: readonly Port[];
  /** Sorted by address. Once instances have been made of them, those stand in, so that nothing is kept twice. */
  endpoints: readonly Endpoint[];
}

const IP_CHARACTERS = /^[\da-fA-F.:]+$/;

export function projectSlice(
  { metadata = {}, addressType, ports, endpoints }: V1EndpointSlice,
  shared: SharedValues,
): SliceRecord {
  const namespace = shared.text(metadata.namespace ?? '');
  const numbered = (ports ?? [])
    .filter(({ port }) => typeof port === 'number')
    .map(({ name, port = 0, appProtocol, protocol }) => ({
      name: name ?? '',
      number: port,
      appProtocol,
      transport: transportOf(protocol),
    }));
  const idOf = (host: string): string => `${namespace}/${hostAndPort(host, numbered[0]?.number ?? 0)}`;
  // FQDN slices have no defined meaning, and kube-proxy skips them too.
  const projected =
    addressType === 'FQDN'
      ? []
      : (endpoints ?? []).map((endpoint) => endpoint && projectEndpoint(endpoint, idOf, shared));
  return {
    name: metadata.name ?? '',
    namespace,
    resourceVersion: metadata.resourceVersion,
    service: metadata.labels?.[SERVICE_NAME_LABEL] ?? '',
    family: addressType,
    ports: shared.list(numbered),
    endpoints: projected.filter((endpoint) => !!endpoint).sort((a, b) => (a.host < b.host ? -1 : 1)),
  };
}

function projectEndpoint(
  { addresses, conditions, targetRef, nodeName, zone, hints }: V1Endpoint,
  idOf: (host: string) => string,
  shared: SharedValues,
): Endpoint | undefined {
  // Further addresses are the same pod's.
  const host = addresses?.[0];
  if (typeof host !== 'string' || !IP_CHARACTERS.test(host)) return undefined;
  // An absent `ready` or `serving` means true. `publishNotReadyAddresses` forces `ready`, even while terminating.
  const terminating = conditions?.terminating === true;
  if (terminating && conditions.serving === false && conditions.ready !== true) return undefined;
  return {
    instanceId: targetRef?.uid ?? idOf(host),
    host,
    ready: !terminating && conditions?.ready !== false,
    terminating,
    podName: targetRef?.kind === 'Pod' ? targetRef.name : undefined,
    nodeName: nodeName && shared.text(nodeName),
    zone: zone && shared.text(zone),
    hints: hints ? projectHints(hints) : undefined,
  };
}

function projectHints({ forZones, forNodes }: NonNullable<V1Endpoint['hints']>): TopologyHints {
  const names = (hinted: readonly { name: string }[] | undefined): readonly string[] =>
    Object.freeze(hinted?.map(({ name }) => name) ?? []);
  return Object.freeze({ zones: names(forZones), nodes: names(forNodes) });
}
