import { Resolver } from 'node:dns/promises';
import {
  absent,
  createInstance,
  type DiscoveryBackend,
  type HostClaim,
  messageOf,
  NestCloudError,
  pause,
  type ServiceInstance,
  type ServiceQuery,
  type ServiceState,
} from 'nest-cloud-kubernetes/core/internal';
import { Observable } from 'rxjs';
import { isSecure, type Port } from '../ports.js';
import type { Scope } from '../scope.js';
import type { DiscoverySettings } from '../settings.js';

const RESOLVER_LIMITS = { timeout: 1500, tries: 2 };

/** Cluster DNS, which needs no RBAC. A headless Service gives its pods, any other its cluster IP. It is polled. */
export class DnsBackend implements DiscoveryBackend {
  readonly name = 'dns';
  readonly #resolver = new Resolver(RESOLVER_LIMITS);

  constructor(
    private readonly settings: DiscoverySettings,
    private readonly scope: Scope,
  ) {
    if (settings.dns.servers.length > 0) this.#resolver.setServers(settings.dns.servers);
  }

  /** DNS cannot list. */
  async getServices(): Promise<readonly string[]> {
    return [];
  }

  claims(host: string): HostClaim {
    return this.scope.claims(host);
  }

  follow(query: ServiceQuery): Observable<ServiceState> {
    return new Observable((subscriber) => {
      const stop = new AbortController();
      const poll = async (): Promise<void> => {
        for (let last = ''; !stop.signal.aborted; await pause(this.settings.dns.refresh, stop.signal)) {
          const state = await this.#resolve(query);
          const summary = state.absence?.reason ?? state.instances.map(({ uri }) => uri).join();
          if (summary !== last) subscriber.next(state);
          last = summary;
        }
      };
      void poll();
      return () => stop.abort();
    });
  }

  close(): void {
    this.#resolver.cancel();
  }

  async #resolve(query: ServiceQuery): Promise<ServiceState> {
    const name = this.#nameOf(query.serviceId);
    try {
      const found = await this.#instancesOf(name, query);
      const instances = [...new Map(found.map((instance) => [instance.uri, instance])).values()];
      if (instances.length === 0)
        return absent(
          'unknown-service',
          `DNS has no address for ${name}${query.port ? ` and port ${query.port}` : ''}.`,
        );
      return { instances: instances.sort((a, b) => (a.uri < b.uri ? -1 : 1)), stale: false };
    } catch (cause) {
      const message = `DNS gave no answer for ${name}: ${messageOf(cause)}. Check the name servers and the network policy.`;
      return absent('lookup-failed', message, new NestCloudError('DISCOVERY_FAILED', message, { cause }));
    }
  }

  #nameOf(serviceId: string): string {
    const { dns, addressing } = this.settings;
    const { name, namespace } = this.scope.parse(serviceId) ?? {};
    if (name === undefined || (namespace !== undefined && this.scope.claims(serviceId) === 'no')) return serviceId;
    if (namespace === undefined && dns.suffix) return `${name}.${dns.suffix}`;
    return `${name}.${namespace ?? this.scope.own}.svc.${addressing.clusterDomain}`;
  }

  async #instancesOf(name: string, { serviceId, port: asked, scheme }: ServiceQuery): Promise<ServiceInstance[]> {
    const at = async (target: string, port: Port): Promise<ServiceInstance[]> => {
      const secure = isSecure(port, this.settings.knownSecurePorts);
      return (await this.#addressesOf(target)).map((host) =>
        createInstance({ serviceId, host, port: port.number, secure }),
      );
    };
    if (typeof asked === 'number') return at(name, { name: '', number: asked });

    const wanted = asked ?? (this.settings.services[serviceId]?.primaryPortName || this.settings.primaryPortName);
    // Kubernetes also answers SRV on the bare name, with every port, named or not.
    for (const portName of new Set([wanted, ...(asked ? [] : [scheme, 'https', 'http', ''])])) {
      if (portName === undefined) continue;
      const records = await orNone(this.#resolver.resolveSrv(portName ? `_${portName}._tcp.${name}` : name));
      const isUsable =
        records.length > 0 && (portName !== '' || records.every(({ port }) => port === records[0]?.port));
      const best = Math.min(...records.map(({ priority }) => priority));
      const chosen = records.filter(({ priority }) => priority === best);
      if (isUsable)
        return (
          await Promise.all(chosen.map((record) => at(record.name, { name: portName, number: record.port })))
        ).flat();
    }
    return asked ? [] : at(name, { name: '', number: this.settings.dns.port ?? (scheme === 'https' ? 443 : 80) });
  }

  /** One family only, or a dual-stack pod would count twice. */
  async #addressesOf(name: string): Promise<string[]> {
    const addresses = await orNone(this.#resolver.resolve4(name));
    return addresses.length > 0 ? addresses : orNone(this.#resolver.resolve6(name));
  }
}

function orNone<T>(answer: Promise<T[]>): Promise<T[]> {
  return answer.catch((error: NodeJS.ErrnoException) =>
    ['ENOTFOUND', 'ENODATA', 'EBADNAME'].includes(error.code ?? '') ? [] : Promise.reject(error),
  );
}
