import type { Log, ServiceQuery } from 'nest-cloud-kubernetes/core/internal';
import type { Pod } from 'nest-cloud-kubernetes/kubernetes/internal';
import type { PortWish } from '../ports.js';
import type { Scope, ServiceName } from '../scope.js';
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
  readonly #byService: ReadonlyMap<string, DiscoverySettings['services'][string]>;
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
    this.#byService = new Map(Object.entries(settings.services));
    this.#ports = new PortChooser(log);
    this.#pods = new PodResolver(settings, scope, watches, pod, this.#ports);
    this.#front = new FrontResolver(settings, watches, this.#pods, this.#ports);
  }

  /**
   * Asks for the slices of a Service that has not arrived yet. The API server holds a list for up to 100 ms until its
   * cache is known to be current, and two lists at once wait only once.
   */
  anticipate(service: ServiceName, reading: Reading): void {
    if (this.#chosenFor(service).mode === 'pod') this.#pods.anticipate(service, reading);
  }

  resolve(
    service: ServiceRecord,
    query: ServiceQuery,
    reading: Reading,
    previous: readonly SliceInstances[],
  ): Resolution {
    const { mode, primaryPortName } = this.#chosenFor(service);
    const wish: PortWish = {
      port: query.port,
      scheme: query.scheme,
      primaryName: primaryPortName || service.labels?.['primary-port-name'] || this.settings.primaryPortName,
      preferredName: mode === 'service' ? this.settings.addressing.portName : undefined,
    };
    if (service.type === 'ExternalName') return { state: this.#front.externalName(service, wish) };
    if (mode === 'pod') return this.#pods.resolve(service, wish, reading, previous);
    const port = this.#ports.choose(service, service.ports, wish);
    if (!port) return { state: this.#ports.noSuchPort(service, service.ports, wish) };
    if (mode === 'external') return { state: this.#front.outside(service, port, reading) };
    return { state: this.#front.clusterName(service, port) };
  }

  #chosenFor({ name, namespace }: ServiceName): { mode: AddressMode; primaryPortName: string | undefined } {
    const { addressMode, addressing } = this.settings;
    const byName = this.#byService.get(name);
    const byTitle = this.#byService.size > 0 ? this.#byService.get(`${name}.${namespace}`) : undefined;
    return {
      mode: byTitle?.addressMode ?? byName?.addressMode ?? addressMode ?? addressing.mode,
      primaryPortName: byTitle?.primaryPortName ?? byName?.primaryPortName,
    };
  }
}
