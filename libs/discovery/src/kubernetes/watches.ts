import type { V1EndpointSlice, V1Node, V1Pod, V1Service } from '@kubernetes/client-node';
import type { Log, PodMetadata } from 'nest-cloud-kubernetes/core/internal';
import {
  type ApiObject,
  type Cluster,
  ENDPOINT_SLICES,
  labelSelector,
  type Mirrored,
  NODES,
  PODS,
  READ,
  type Resource,
  type Selection,
  SERVICES,
  ZONE_LABEL,
} from 'nest-cloud-kubernetes/kubernetes/internal';
import type { DiscoverySettings } from '../settings.js';
import { GroupedWatch } from './grouped-watch.js';
import { withoutLastApplied } from './metadata.js';
import { projectService, type ServiceRecord } from './service-record.js';
import { SharedValues } from './shared-values.js';
import { projectSlice, SERVICE_NAME_LABEL, type SliceRecord } from './slice-record.js';

export interface PodRecord extends Mirrored, PodMetadata {
  readonly name: string;
}

export interface NodeRecord extends Mirrored {
  readonly name: string;
  /** Unset while the node is not ready. */
  readonly host: string | undefined;
  readonly zone: string | undefined;
}

/** Everything that discovery watches, made when it is first needed. A namespace of `undefined` is all of them. */
export class Watches {
  readonly #shared = new SharedValues();
  readonly #made = new Map<Resource, Map<string | undefined, GroupedWatch<Mirrored>>>();

  constructor(
    private readonly cluster: Cluster,
    private readonly settings: DiscoverySettings,
    private readonly log: Log,
  ) {}

  /** By name. */
  services(namespace: string | undefined): GroupedWatch<ServiceRecord> {
    return this.#watch<V1Service, ServiceRecord>(SERVICES, namespace, () => ({
      // One that is asked for by name is checked here instead, so that an error can say that it was left out.
      select: (name) => (name === undefined ? { labelSelector: labelSelector(this.settings.serviceLabels) } : { name }),
      project: (service) => projectService(service, this.settings, this.#shared, this.log),
      keyOf: (service) => service.name,
    }));
  }

  /** By the name of their Service. */
  slices(namespace: string | undefined): GroupedWatch<SliceRecord> {
    return this.#watch<V1EndpointSlice, SliceRecord>(ENDPOINT_SLICES, namespace, () => ({
      select: (name) => ({ labelSelector: name === undefined ? SERVICE_NAME_LABEL : `${SERVICE_NAME_LABEL}=${name}` }),
      project: (slice) => projectSlice(slice, this.#shared),
      keyOf: (slice) => slice.service,
    }));
  }

  /** By label selector. */
  pods(namespace: string): GroupedWatch<PodRecord> {
    const { addPodLabels, addPodAnnotations } = this.settings.metadata;
    return this.#watch<V1Pod, PodRecord>(PODS, namespace, () => ({
      select: (selector) => ({ labelSelector: selector }),
      project: ({ metadata: { name = '', resourceVersion, labels, annotations } = {} }) => ({
        name,
        resourceVersion,
        labels: Object.freeze((addPodLabels && labels) || {}),
        annotations: Object.freeze((addPodAnnotations && withoutLastApplied(annotations)) || {}),
      }),
    }));
  }

  /** All under one key. */
  nodes(): GroupedWatch<NodeRecord> {
    return this.#watch<V1Node, NodeRecord>(NODES, undefined, () => ({ select: () => ({}), project: projectNode }));
  }

  close(): void {
    for (const watches of this.#made.values()) for (const watch of watches.values()) watch.close();
  }

  #watch<Raw extends ApiObject, T extends Mirrored>(
    resource: Resource,
    namespace: string | undefined,
    describe: () => Kind<Raw, T>,
  ): GroupedWatch<T> {
    const made = this.#made.get(resource) ?? new Map<string | undefined, GroupedWatch<Mirrored>>();
    const known = made.get(namespace) as GroupedWatch<T> | undefined;
    if (known) return known;
    const { select, project, keyOf } = describe();
    const common = {
      resource,
      namespace,
      project,
      access: { resource, namespace, verbs: READ },
      patienceMs: this.settings.cacheLoadingTimeoutSeconds * 1000,
    };
    const watch = new GroupedWatch<T>({
      keyOf,
      open: (key, onChange) => this.cluster.mirror({ ...common, ...select(key), onChange }),
    });
    this.#made.set(resource, made.set(namespace, watch as unknown as GroupedWatch<Mirrored>));
    return watch;
  }
}

interface Kind<Raw, T> {
  readonly select: (key: string | undefined) => Pick<Selection, 'name' | 'labelSelector'>;
  readonly project: (object: Raw) => T;
  readonly keyOf?: (item: T) => string;
}

function projectNode({ metadata = {}, status }: V1Node): NodeRecord {
  const address = (type: string): string | undefined =>
    status?.addresses?.find((candidate) => candidate.type === type)?.address;
  const isReady = status?.conditions?.some((condition) => condition.type === 'Ready' && condition.status === 'True');
  return {
    name: metadata.name ?? '',
    resourceVersion: metadata.resourceVersion,
    host: isReady ? (address('ExternalIP') ?? address('InternalIP')) : undefined,
    zone: metadata.labels?.[ZONE_LABEL],
  };
}
