import type { Log, ServiceQuery } from 'nest-cloud-kubernetes/core/internal';
import type { Pod } from 'nest-cloud-kubernetes/kubernetes/internal';
import type { MeshWatch } from '../mesh/mesh-watch.js';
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
    private readonly pod: Pod,
    private readonly mesh: MeshWatch | undefined,
    private readonly log: Log,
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
    if ((this.#chosenFor(service).mode ?? (this.mesh?.found.value ? 'service' : 'pod')) === 'pod')
      this.#pods.anticipate(service, reading);
  }

  resolve(
    service: ServiceRecord,
    query: ServiceQuery,
    reading: Reading,
    previous: readonly SliceInstances[],
  ): Resolution {
    const { primaryPortName } = this.#chosenFor(service);
    const mode = this.#modeFor(service, query);
    const wish: PortWish = {
      port: query.port,
      scheme: query.scheme,
      primaryName: primaryPortName || service.labels?.['primary-port-name'] || this.settings.primaryPortName,
      preferredName: mode === 'service' || mode === 'cluster-ip' ? this.settings.addressing.portName : undefined,
    };
    if (service.type === 'ExternalName') return { state: this.#front.externalName(service, wish) };
    if (mode === 'pod') return this.#pods.resolve(service, wish, reading, previous);
    const port = this.#ports.choose(service, service.ports, wish);
    if (port && mode === 'external') return { state: this.#front.outside(service, port, reading) };
    const inside = port ?? (mode === 'service' ? this.#ports.undeclared(service, service.ports, wish) : undefined);
    if (!inside) return { state: this.#ports.noSuchPort(service, service.ports, wish) };
    return {
      state: mode === 'service' ? this.#front.clusterName(service, inside) : this.#front.clusterIp(service, inside),
    };
  }

  /** Istio routes by Host, and reads a bare name as one in the caller's namespace. */
  hostNameFor(service: ServiceRecord, query: ServiceQuery): string | undefined {
    const { inside, namespace } = this.pod.details;
    if (!inside || !query.scheme || query.serviceId.includes('.') || service.namespace === namespace) return undefined;
    const mesh = this.mesh?.found.value;
    if (!mesh && this.#chosenFor(service).mode !== 'service') return undefined;
    const hostName = `${service.name}.${service.namespace}`;
    // A channel fixes its authority before it resolves anything.
    if (mesh && query.scheme === 'grpc')
      this.log.warn(`A mesh may not know ${service.name} outside its namespace. Write ${hostName} in the gRPC target.`);
    return hostName;
  }

  #modeFor(service: ServiceRecord, { scheme }: ServiceQuery): AddressMode | 'cluster-ip' {
    const { mode } = this.#chosenFor(service);
    // A list of pods stays one, and a mesh too calls the pods of a headless Service by their addresses.
    if (scheme === undefined || service.headless || (mode ?? 'pod') !== 'pod') return mode ?? 'pod';
    if (!mode && this.mesh?.found.value) return 'cluster-ip';
    // A token names its node only from Kubernetes 1.30, but kube-proxy knows it.
    return service.sameNodeOnly && this.pod.inside && !this.pod.details.nodeName ? 'cluster-ip' : 'pod';
  }

  #chosenFor({ name, namespace }: ServiceName): { mode: AddressMode | undefined; primaryPortName: string | undefined } {
    const { addressMode, addressing } = this.settings;
    const byName = this.#byService.get(name);
    const byTitle = this.#byService.size > 0 ? this.#byService.get(`${name}.${namespace}`) : undefined;
    return {
      mode: byTitle?.addressMode ?? byName?.addressMode ?? addressMode ?? addressing.mode,
      primaryPortName: byTitle?.primaryPortName ?? byName?.primaryPortName,
    };
  }
}
