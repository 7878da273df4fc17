import type { Log, ServiceQuery, ServiceState } from 'nest-cloud-kubernetes/core/internal';
import type { Pod } from 'nest-cloud-kubernetes/kubernetes/internal';
import type { PortWish } from '../ports.js';
import type { Scope } from '../scope.js';
import type { AddressMode, DiscoverySettings } from '../settings.js';
import { FrontResolver } from './front-resolver.js';
import type { SliceInstances } from './pod-instances.js';
import { PodResolver, type Resolution } from './pod-resolver.js';
import { PortChooser } from './port-chooser.js';
import type { Reading } from './reading.js';
import type { ServiceRecord } from './service-record.js';
import type { Watches } from './watches.js';

/** Turns one Service into instances, in its address mode. */
export class ServiceResolver {
  readonly #ports: PortChooser;
  readonly #pods: PodResolver;
  readonly #front: FrontResolver;

  constructor(
    private readonly settings: DiscoverySettings,
    scope: Scope,
    watches: Watches,
    pod: Pod,
    log: Log,
  ) {
    this.#ports = new PortChooser(log);
    this.#pods = new PodResolver(settings, scope, watches, pod, this.#ports);
    this.#front = new FrontResolver(settings, watches, this.#pods, this.#ports);
  }

  get caller(): ServiceState['caller'] {
    return this.#pods.caller;
  }

  resolve(
    service: ServiceRecord,
    query: ServiceQuery,
    reading: Reading,
    previous: readonly SliceInstances[],
  ): Resolution {
    const { services, addressMode, addressing, primaryPortName } = this.settings;
    const own = Object.assign({}, services[service.name], services[`${service.name}.${service.namespace}`]);
    const mode: AddressMode = own.addressMode ?? addressMode ?? addressing.mode;
    const wish: PortWish = {
      port: query.port,
      scheme: query.scheme,
      primaryName: own.primaryPortName || service.labels?.['primary-port-name'] || primaryPortName,
      preferredName: mode === 'service' ? addressing.portName : undefined,
    };
    if (service.type === 'ExternalName') return { state: this.#front.externalName(service, wish) };
    if (mode === 'pod') return this.#pods.resolve(service, wish, reading, previous);
    const port = this.#ports.choose(service, service.ports, wish);
    if (!port) return { state: this.#ports.noSuchPort(service, service.ports, wish) };
    if (mode === 'external') return { state: this.#front.outside(service, port, reading) };
    return { state: this.#front.clusterName(service, port) };
  }
}
