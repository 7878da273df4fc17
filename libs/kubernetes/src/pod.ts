import { hostname, networkInterfaces } from 'node:os';
import type { V1Node, V1Pod } from '@kubernetes/client-node';
import type { BootEnvironment } from 'nest-cloud-kubernetes/environment/internal';
import { NODES, PODS, type Resource } from './api/resources.js';
import type { Cluster } from './cluster.js';

export interface PodDetails {
  readonly inside: boolean;
  readonly namespace?: string | undefined;
  readonly podName?: string | undefined;
  readonly podIp?: string | undefined;
  readonly hostIp?: string | undefined;
  readonly serviceAccount?: string | undefined;
  readonly nodeName?: string | undefined;
  readonly labels?: Readonly<Record<string, string>> | undefined;
}

export const ZONE_LABEL = 'topology.kubernetes.io/zone';
const MAX_AGE_MS = 60_000;
const READ_TIMEOUT_MS = 2000;

/** The pod that this process runs in. */
export class Pod {
  readonly #cluster: Cluster;
  #details: PodDetails;
  #reading: Promise<void> | undefined;
  #readAt = -Infinity;

  constructor(cluster: Cluster, boot: BootEnvironment) {
    this.#cluster = cluster;
    this.#details = Object.freeze(localDetails(cluster, boot));
  }

  get inside(): boolean {
    return this.#details.inside;
  }

  /** What is known now, with no API call: from the token, the Downward API's variables and any earlier `describe()`. */
  get details(): PodDetails {
    return this.#details;
  }

  /** Adds what only the API server knows, asking at most once a minute. It never fails: a refusal only leaves that out. */
  async describe(): Promise<PodDetails> {
    if (this.inside && performance.now() - this.#readAt > MAX_AGE_MS) {
      this.#readAt = performance.now();
      this.#reading = this.#read().catch(() => {});
    }
    await this.#reading;
    return this.#details;
  }

  /** From the pod's label, which Kubernetes sets from 1.35, else from its Node. Unknown if neither may be read. */
  async zone(): Promise<string | undefined> {
    const { labels, nodeName: name } = await this.describe();
    if (labels?.[ZONE_LABEL] || !name) return labels?.[ZONE_LABEL];
    const node = await this.#get<V1Node>(NODES, undefined, name).catch(() => undefined);
    return node?.metadata?.labels?.[ZONE_LABEL];
  }

  async #get<T>(resource: Resource, namespace: string | undefined, name: string | undefined): Promise<T> {
    const signal = AbortSignal.timeout(READ_TIMEOUT_MS);
    return this.#cluster.api.request<T>({ verb: 'get', access: { resource, verbs: ['get'], namespace }, name, signal });
  }

  async #read(): Promise<void> {
    const { namespace, podName: name } = this.#details;
    const { metadata, spec, status } = await this.#get<V1Pod>(PODS, namespace, name);
    this.#details = Object.freeze({
      ...this.#details,
      podIp: status?.podIP ?? this.#details.podIp,
      hostIp: status?.hostIP ?? this.#details.hostIp,
      serviceAccount: spec?.serviceAccountName ?? this.#details.serviceAccount,
      nodeName: spec?.nodeName ?? this.#details.nodeName,
      labels: Object.freeze(metadata?.labels ?? {}),
    });
  }
}

function localDetails({ account, namespace }: Cluster, boot: BootEnvironment): PodDetails {
  if (!account) return { inside: false };
  const { pod, node, serviceaccount } = account.claims;
  return {
    inside: true,
    namespace: account.namespace ?? boot.variable('POD_NAMESPACE') ?? namespace,
    // The host name is the node's under `hostNetwork`, and can be set freely.
    podName: boot.variable('POD_NAME') ?? pod?.name ?? boot.variable('HOSTNAME') ?? hostname(),
    podIp: boot.variable('POD_IP') ?? ownAddress(),
    hostIp: boot.variable('HOST_IP'),
    serviceAccount: serviceaccount?.name,
    nodeName: boot.variable('NODE_NAME') ?? node?.name,
  };
}

function ownAddress(): string | undefined {
  const addresses = Object.values(networkInterfaces()).flat();
  return addresses.find((address) => address && !address.internal && !address.scopeid)?.address;
}
