import { isIP } from 'node:net';
import { createInstance, type ServiceQuery } from 'nest-cloud-kubernetes/core/internal';
import { type Target, targetOf } from '../balancing/balancer.js';

/** A service, with the names that a request keeps whichever pod it goes to. */
export interface HttpTarget extends Target {
  readonly secure: boolean;
  readonly hostHeader: string;
  /** Unset for an IP address, which TLS does not take as a name. */
  readonly servername: string | undefined;
}

export function serviceTarget({ serviceId, port, scheme = 'http' }: ServiceQuery): HttpTarget {
  return {
    ...targetOf({ serviceId, port, scheme }),
    secure: scheme === 'https',
    hostHeader: hostHeaderOf(serviceId, port),
    servername: isIP(serviceId) ? undefined : serviceId.replace(/\.$/, ''),
  };
}

export function hostHeaderOf(name: string, port: ServiceQuery['port']): string {
  return typeof port === 'number' ? `${name}:${port}` : name;
}

/** One address with no discovery, under the settings of `serviceId`. */
export function fixedTarget(serviceId: string, url: URL): HttpTarget {
  const secure = url.protocol === 'https:';
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const instance = createInstance({ serviceId, host, port: Number(url.port || (secure ? 443 : 80)), secure });
  const query = { serviceId, scheme: instance.scheme, port: `${host}:${instance.port}` };
  return {
    ...targetOf(query),
    fixed: { instances: [instance], stale: false },
    secure,
    hostHeader: url.host,
    servername: isIP(host) ? undefined : host,
  };
}
