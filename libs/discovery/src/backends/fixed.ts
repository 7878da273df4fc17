import {
  absent,
  createInstance,
  type DiscoveryBackend,
  type HostClaim,
  type ServiceQuery,
  type ServiceState,
  withoutOtherDomain,
} from 'nest-cloud-kubernetes/core/internal';
import { type Observable, of } from 'rxjs';
import * as v from 'valibot';

export interface FixedAddress {
  readonly host: string;
  readonly port: number;
  readonly secure: boolean;
}

export const fixedAddress: v.GenericSchema<string, FixedAddress> = v.pipe(
  v.string(),
  v.transform((text) => (text.includes('://') ? text : `http://${text}`)),
  v.check(
    (text) => /^https?:\/\/[^/?#@]+\/?$/i.test(text) && URL.canParse(text),
    'must be an address such as http://127.0.0.1:3001, with no path and no credentials',
  ),
  v.transform((text) => {
    const { hostname, port, protocol } = new URL(text);
    const secure = protocol === 'https:';
    return { host: hostname.replace(/^\[|\]$/g, ''), port: Number(port) || (secure ? 443 : 80), secure };
  }),
);

/** Addresses from the settings. They stand for every port of their service, as a laptop's ports are not the cluster's. */
export class FixedBackend implements DiscoveryBackend {
  readonly name = 'fixed';
  /** By name in lower case, since a URL's host has no other. */
  readonly states = new Map<string, ServiceState>();

  constructor(addresses: Readonly<Record<string, readonly FixedAddress[]>>) {
    for (const [serviceId, list] of Object.entries(addresses)) {
      const byUri = new Map(
        list.map((address) => createInstance({ serviceId, ...address })).map((instance) => [instance.uri, instance]),
      );
      const name = withoutOtherDomain(serviceId.toLowerCase());
      if (byUri.size > 0) this.states.set(name, { instances: [...byUri.values()], stale: false });
    }
  }

  async getServices(): Promise<readonly string[]> {
    return [...this.states.keys()];
  }

  follow({ serviceId }: ServiceQuery): Observable<ServiceState> {
    return of(this.states.get(withoutOtherDomain(serviceId.toLowerCase())) ?? UNKNOWN);
  }

  claims(host: string): HostClaim {
    return this.states.has(host) ? 'yes' : 'no';
  }
}

const UNKNOWN = absent('unknown-service', 'It has no fixed address under nest.cloud.kubernetes.discovery.instances.');
