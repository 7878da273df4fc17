import { isIPv6 } from 'node:net';
import { createInstance, type ServiceInstance, type ServiceQuery } from 'nest-cloud-kubernetes/core/internal';
import type { InstanceInfo } from '../wire/instance-info.js';

// Anything else could change the meaning of the URL that it is put in.
const HOST_NAME = /^[\w.-]+$/;

interface Endpoint {
  readonly port: number;
  readonly secure: boolean;
}

/** How to reach an instance for a query, if it has a usable host and a fitting port. */
export function toServiceInstance(info: InstanceInfo, query: ServiceQuery): ServiceInstance | undefined {
  const host = info.hostName.replace(/^\[(.*)\]$/, '$1');
  const endpoint = chooseEndpoint(info, query);
  if (!endpoint || !(HOST_NAME.test(host) || isIPv6(host))) return undefined;
  return createInstance({
    ...endpoint,
    host,
    instanceId: info.id,
    serviceId: query.serviceId,
    metadata: info.metadata,
    ready: info.status === 'UP',
    zone: info.metadata.zone ?? info.dataCenter.metadata?.['availability-zone'],
  });
}

function chooseEndpoint(info: InstanceInfo, { port, scheme }: ServiceQuery): Endpoint | undefined {
  const secure = info.securePortEnabled && info.securePort > 0 ? { port: info.securePort, secure: true } : undefined;
  const plain = info.portEnabled && info.port > 0 ? { port: info.port, secure: false } : undefined;
  if (port === 'https') return secure;
  if (port === 'http') return scheme === 'https' ? undefined : plain;
  if (typeof port === 'string' && !/^\d*$/.test(port)) return namedEndpoint(info, port, scheme === 'https');
  if (scheme === 'https') return secure;
  // Eureka has no ports of a service, so a number only chooses between the instance's own two.
  return Number(port) === plain?.port && plain.port !== secure?.port ? plain : (secure ?? plain);
}

/** Further ports are in the metadata: `management.port` in Spring's manner, `port.grpc` in Kubernetes's. */
function namedEndpoint({ metadata }: InstanceInfo, name: string, secure: boolean): Endpoint | undefined {
  const port = Number(metadata[`${name}.port`] ?? metadata[`port.${name}`]);
  return Number.isInteger(port) && port > 0 && port <= 65_535 ? { port, secure } : undefined;
}
