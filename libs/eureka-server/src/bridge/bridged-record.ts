import { type ServiceInstance, KUBERNETES_BACKEND } from 'nest-cloud-kubernetes/core/internal';
import { type InstanceInfo, type Metadata, readInstance } from 'nest-cloud-kubernetes/eureka/internal';

const SOURCE_KEY = 'nest.cloud.bridged-from';
export const SOURCE = KUBERNETES_BACKEND;

export function isBridged({ metadata }: InstanceInfo): boolean {
  return metadata[SOURCE_KEY] === SOURCE;
}

/** A pod as a Java caller needs it: found by VIP, and reached at its address, since its name resolves nowhere. */
export function bridgedRecord(service: string, instance: ServiceInstance, maxMetadataBytes: number): InstanceInfo {
  const { host, port, secure, namespace, podName, zone } = instance;
  const now = Date.now();
  const info = readInstance({
    instanceId: `${[podName ?? host, namespace].filter(Boolean).join('.')}:${service}:${port}`,
    // Spring writes the host into a URL as it is.
    hostName: host.includes(':') ? `[${host}]` : host,
    app: service,
    ipAddr: host,
    status: instance.ready ? 'UP' : 'DOWN',
    port: { $: port, '@enabled': !secure },
    securePort: { $: secure ? port : 443, '@enabled': secure },
    dataCenterInfo: { name: 'MyOwn' },
    leaseInfo: { registrationTimestamp: now, lastRenewalTimestamp: now, serviceUpTimestamp: instance.ready ? now : 0 },
    metadata: { ...fitted(instance.metadata, maxMetadataBytes), ...(zone && { zone }), [SOURCE_KEY]: SOURCE },
    homePageUrl: `${instance.uri}/`,
    vipAddress: service,
    secureVipAddress: service,
  });
  return { ...info, actionType: 'ADDED' };
}

/** An annotation can be far larger than the limit. The pod is listed all the same, without what does not fit. */
function fitted(metadata: Metadata, maxBytes: number): Metadata {
  let room = maxBytes;
  const kept = Object.entries(metadata).filter(([key, text]) => {
    const size = Buffer.byteLength(key + text);
    if (size > room) return false;
    room -= size;
    return true;
  });
  return Object.fromEntries(kept);
}
