import type { V1Endpoint, V1EndpointSlice } from '@kubernetes/client-node';
import type { TopologyHints } from 'nest-cloud-kubernetes/core/internal';
import type { Mirrored } from 'nest-cloud-kubernetes/kubernetes/internal';
import type { Port } from '../ports.js';

export const SERVICE_NAME_LABEL = 'kubernetes.io/service-name';

/** `leaving` is terminating but still serving. One that has stopped serving too is not kept at all. */
export type Condition = 'ready' | 'unready' | 'leaving';

export interface Endpoint {
  readonly host: string;
  readonly condition: Condition;
  readonly uid: string | undefined;
  readonly podName: string | undefined;
  readonly nodeName: string | undefined;
  readonly zone: string | undefined;
  readonly hints: TopologyHints | undefined;
}

/** What discovery keeps of an EndpointSlice. */
export interface SliceRecord extends Mirrored {
  readonly name: string;
  readonly namespace: string;
  readonly service: string;
  readonly family: string;
  /** Named as the Service's ports, but with the pods' numbers. */
  readonly ports: readonly Port[];
  /** Sorted by address. */
  readonly endpoints: readonly Endpoint[];
}

const IP_CHARACTERS = /^[\da-fA-F.:]+$/;

export function projectSlice({ metadata = {}, addressType, ports, endpoints }: V1EndpointSlice): SliceRecord {
  // FQDN slices have no defined meaning, and kube-proxy skips them too.
  const usable =
    addressType === 'FQDN' ? [] : (endpoints ?? []).map(projectEndpoint).filter((endpoint) => endpoint !== undefined);
  return {
    name: metadata.name ?? '',
    namespace: metadata.namespace ?? '',
    resourceVersion: metadata.resourceVersion,
    service: metadata.labels?.[SERVICE_NAME_LABEL] ?? '',
    family: addressType,
    ports: (ports ?? []).flatMap(({ name, port, appProtocol }) =>
      typeof port === 'number' ? [{ name: name ?? '', number: port, appProtocol }] : [],
    ),
    endpoints: usable.toSorted((a, b) => (a.host < b.host ? -1 : 1)),
  };
}

function projectEndpoint(endpoint: V1Endpoint | null): Endpoint | undefined {
  // Further addresses are the same pod's.
  const host = endpoint?.addresses?.[0];
  const condition = endpoint && conditionOf(endpoint);
  if (!condition || typeof host !== 'string' || !IP_CHARACTERS.test(host)) return undefined;
  const { targetRef, nodeName, zone, hints } = endpoint;
  const names = (hinted: readonly { name: string }[] | undefined): readonly string[] =>
    Object.freeze(hinted?.map(({ name }) => name) ?? []);
  return {
    host,
    condition,
    uid: targetRef?.uid,
    podName: targetRef?.kind === 'Pod' ? targetRef.name : undefined,
    nodeName,
    zone,
    hints: hints ? Object.freeze({ zones: names(hints.forZones), nodes: names(hints.forNodes) }) : undefined,
  };
}

/** An absent `ready` or `serving` means true. `publishNotReadyAddresses` forces `ready`, even while terminating. */
function conditionOf({ conditions }: V1Endpoint): Condition | undefined {
  if (conditions?.terminating) return conditions.serving === false && conditions.ready !== true ? undefined : 'leaving';
  return conditions?.ready === false ? 'unready' : 'ready';
}
