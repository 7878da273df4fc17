/** One address of a service. Instances are immutable; one that has not changed usually stays the same object. */
export interface ServiceInstance {
  /** Unique among the instances of one answer, and stable while the instance lives. */
  readonly instanceId: string;
  readonly serviceId: string;
  /** A name or an IP address; IPv6 has no brackets here. */
  readonly host: string;
  readonly port: number;
  readonly secure: boolean;
  readonly scheme: 'http' | 'https';
  /** `scheme://host:port`, with no final slash. */
  readonly uri: string;
  readonly metadata: Readonly<Record<string, string>>;
  readonly namespace: string | undefined;
  /** False only when unready addresses were asked for, or when terminating pods are all that is left. */
  readonly ready: boolean;
  readonly terminating: boolean;
  readonly zone: string | undefined;
  readonly nodeName: string | undefined;
  readonly podName: string | undefined;
  /** The zones and nodes whose callers Kubernetes would send here. */
  readonly hints: TopologyHints | undefined;
  /** The pod's own labels and annotations, when they were asked for. `metadata` holds them too. */
  readonly podMetadata: PodMetadata | undefined;
}

export interface TopologyHints {
  readonly zones: readonly string[];
  readonly nodes: readonly string[];
}

export interface PodMetadata {
  readonly labels: Readonly<Record<string, string>>;
  readonly annotations: Readonly<Record<string, string>>;
}

export type ServiceInstanceInit = Pick<ServiceInstance, 'serviceId' | 'host' | 'port'> &
  Partial<Omit<ServiceInstance, 'scheme' | 'uri'>>;

const NO_METADATA = Object.freeze({});

/** Completes and freezes an instance. `metadata` is frozen in place, so that many instances can share one. */
export function createInstance(init: ServiceInstanceInit): ServiceInstance {
  const scheme = init.secure ? 'https' : 'http';
  // A joined text is one piece of memory, where a template would keep a tree of its parts.
  const uri = [scheme, hostAndPort(init.host, init.port)].join('://');
  return Object.freeze({
    instanceId: init.instanceId ?? uri,
    serviceId: init.serviceId,
    host: init.host,
    port: init.port,
    secure: init.secure ?? false,
    scheme,
    uri,
    metadata: Object.freeze(init.metadata) ?? NO_METADATA,
    namespace: init.namespace,
    ready: init.ready ?? true,
    terminating: init.terminating ?? false,
    zone: init.zone,
    nodeName: init.nodeName,
    podName: init.podName,
    hints: init.hints,
    podMetadata: init.podMetadata,
  });
}

/** `host:port` as a URL spells it. */
export function hostAndPort(host: string, port: number | string): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
}
