import { isIPv6 } from 'node:net';
import type { Manifest } from './store/manifest.js';

export interface InstanceOptions {
  readonly port: number;
  /** The default is `127.0.0.1`. */
  readonly host?: string;
  /** The default is the name of the Service's first port, or `http` for a new Service. */
  readonly portName?: string;
  readonly podName?: string;
  readonly zone?: string;
  readonly nodeName?: string;
  readonly ready?: boolean;
  /** The Pod's labels, besides those that the Service selects by. */
  readonly labels?: Readonly<Record<string, string>>;
  /** The Pod's annotations. */
  readonly annotations?: Readonly<Record<string, string>>;
  readonly namespace?: string;
}

export interface InstanceHandle {
  readonly podName: string;
  setReady(ready: boolean): void;
  /** As a pod whose deletion has begun: terminating and not ready, but still serving. */
  terminate(): void;
  remove(): void;
}

interface Cluster {
  readonly namespace: string;
  apply(object: Manifest): Manifest;
  get(kind: string, name: string, namespace: string): Manifest | undefined;
  delete(kind: string, name: string, namespace: string): boolean;
  addService(name: string, options: { namespace: string; ports: Record<string, number> }): Manifest;
}

type Instance = InstanceOptions & { service: string; podName: string; host: string; namespace: string };

/** Does for one pod what the kubelet and the EndpointSlice controller would. */
export function runInstance(
  cluster: Cluster,
  service: string,
  options: InstanceOptions & { podName: string },
): InstanceHandle {
  const { podName, host = '127.0.0.1', namespace = cluster.namespace } = options;
  const owner =
    cluster.get('Service', service, namespace) ??
    cluster.addService(service, {
      namespace,
      ports: { [options.portName ?? 'http']: options.portName === 'https' ? 443 : 80 },
    });
  const { ports, selector } = owner.spec as { ports?: { name?: string }[]; selector?: Record<string, string> };
  const portName = options.portName ?? ports?.[0]?.name ?? '';
  const labels = { ...selector, ...options.labels };
  const instance: Instance = { ...options, service, host, namespace, portName, labels };
  const state = { serving: options.ready ?? true, terminating: false, removed: false };
  const publish = (change: Partial<typeof state>): void => {
    if (state.removed) return;
    const { serving, terminating } = Object.assign(state, change);
    const pod = cluster.apply(podOf(instance, serving));
    cluster.apply(sliceOf(instance, pod, { ready: serving && !terminating, serving, terminating }));
  };
  publish({});
  return {
    podName,
    setReady: (serving) => publish({ serving }),
    terminate: () => publish({ terminating: true }),
    remove: () => {
      state.removed = true;
      cluster.delete('EndpointSlice', sliceNameOf(instance), namespace);
      cluster.delete('Pod', podName, namespace);
    },
  };
}

function podOf(
  { service, podName, namespace, labels, annotations, nodeName, host }: Instance,
  ready: boolean,
): Manifest {
  return {
    kind: 'Pod',
    metadata: { name: podName, namespace, labels, annotations },
    spec: { nodeName, serviceAccountName: 'default', containers: [{ name: service, image: service }] },
    status: {
      phase: 'Running',
      hostIP: host,
      podIP: host,
      podIPs: [{ ip: host }],
      conditions: [{ type: 'Ready', status: ready ? 'True' : 'False' }],
    },
  };
}

// A slice for each instance, since all endpoints of a slice share one port, and on loopback each has its own.
function sliceOf(instance: Instance, pod: Manifest, conditions: Record<string, boolean>): Manifest {
  const { service, namespace, host, port, portName, zone, nodeName } = instance;
  const targetRef = { kind: 'Pod', namespace, name: pod.metadata.name, uid: pod.metadata.uid };
  return {
    kind: 'EndpointSlice',
    metadata: { name: sliceNameOf(instance), namespace, labels: { 'kubernetes.io/service-name': service } },
    addressType: isIPv6(host) ? 'IPv6' : 'IPv4',
    ports: [{ name: portName, port }],
    endpoints: [{ addresses: [host], conditions, targetRef, zone, nodeName }],
  };
}

function sliceNameOf({ service, podName, port }: Instance): string {
  return `${service}-${podName}-${port}`;
}
