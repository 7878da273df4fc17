import type { V1Service } from '@kubernetes/client-node';
import { type Log, messageOf } from 'nest-cloud-kubernetes/core/internal';
import { readBoolean } from 'nest-cloud-kubernetes/environment/internal';
import { labelSelector, type Mirrored } from 'nest-cloud-kubernetes/kubernetes/internal';
import { type Port, transportOf } from '../ports.js';
import type { DiscoverySettings } from '../settings.js';
import { type Strings, withoutLastApplied } from './metadata.js';
import type { SharedValues } from './shared-values.js';

export interface ServicePort extends Port {
  readonly nodePort: number | undefined;
}

/** What discovery keeps of a Service. */
export interface ServiceRecord extends Mirrored {
  readonly name: string;
  readonly namespace: string;
  readonly uid: string;
  readonly type: string;
  /** The setting that leaves it out, if one does. */
  readonly excludedBy: 'serviceLabels' | 'filter' | undefined;
  readonly labels: Strings | undefined;
  readonly annotations: Strings | undefined;
  readonly ports: readonly ServicePort[];
  readonly secured: boolean | undefined;
  readonly headless: boolean;
  readonly clusterIp: string | undefined;
  readonly family: string | undefined;
  readonly podSelector: string;
  readonly affinity: { readonly timeoutMs: number } | undefined;
  /** The external name, or the addresses of its load balancer. */
  readonly outsideHosts: readonly string[] | undefined;
  /** Whether only nodes that run one of its pods take calls from outside. */
  readonly localOnly: boolean;
  /** Whether calls from inside stay on the caller's node. */
  readonly sameNodeOnly: boolean;
}

// Kubernetes's own default.
const AFFINITY_SECONDS = 10_800;

export function projectService(
  service: V1Service,
  settings: DiscoverySettings,
  shared: SharedValues,
  log: Log,
): ServiceRecord {
  const {
    metadata: { name = '', namespace = '', uid, resourceVersion, labels, annotations } = {},
    spec = {},
    status,
  } = service;
  const ingress = status?.loadBalancer?.ingress?.flatMap(({ ip, hostname }) => ip ?? hostname ?? []);
  const affinitySeconds = spec.sessionAffinityConfig?.clientIP?.timeoutSeconds ?? AFFINITY_SECONDS;
  const headless = spec.clusterIP === 'None';
  const wantsPods = settings.metadata.addPodLabels || settings.metadata.addPodAnnotations;
  return {
    name,
    namespace: shared.text(namespace),
    resourceVersion,
    uid: uid ?? `${namespace}/${name}`,
    type: spec.type ?? 'ClusterIP',
    excludedBy: exclusion(service, settings, log),
    labels,
    annotations: withoutLastApplied(annotations),
    ports: shared.list(
      (spec.ports ?? []).map(({ name = '', port, appProtocol, protocol, nodePort }) => ({
        name,
        number: port,
        appProtocol,
        transport: transportOf(protocol),
        nodePort,
      })),
    ),
    secured: readBoolean(labels?.secured ?? '') ?? readBoolean(annotations?.secured ?? ''),
    headless,
    clusterIp: headless ? undefined : spec.clusterIP,
    family: spec.ipFamilies?.[0],
    podSelector: wantsPods ? labelSelector(spec.selector ?? {}) : '',
    affinity: spec.sessionAffinity === 'ClientIP' ? { timeoutMs: affinitySeconds * 1000 } : undefined,
    outsideHosts: spec.externalName
      ? [spec.externalName.replace(/\.$/, '')]
      : ingress?.length
        ? ingress
        : spec.externalIPs,
    localOnly: spec.externalTrafficPolicy === 'Local',
    // It is kube-proxy that keeps the rule, and no call to a headless Service passes through that.
    sameNodeOnly: spec.internalTrafficPolicy === 'Local' && !headless,
  };
}

export function titleOf({ namespace, name }: ServiceRecord): string {
  return `${namespace}/${name}`;
}

function exclusion(
  service: V1Service,
  { serviceLabels, filter }: DiscoverySettings,
  log: Log,
): ServiceRecord['excludedBy'] {
  const { labels, namespace, name } = service.metadata ?? {};
  if (Object.entries(serviceLabels).some(([key, value]) => labels?.[key] !== value)) return 'serviceLabels';
  try {
    return !filter || filter(whole(service)) ? undefined : 'filter';
  } catch (error) {
    log.warn(
      `The Service ${namespace}/${name} is left out, because the discovery filter failed on it: ${messageOf(error)}`,
    );
    return 'filter';
  }
}

/** The same whether it was listed or watched, and with empty maps and lists present. */
function whole({ metadata, spec, status }: V1Service): V1Service {
  return {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: Object.assign({ labels: {}, annotations: {} }, metadata),
    spec: Object.assign({ ports: [], selector: {} }, spec),
    status: status ?? {},
  };
}
