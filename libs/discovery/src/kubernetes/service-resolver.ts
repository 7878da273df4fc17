import {
  absent,
  createInstance,
  hostAndPort,
  type Log,
  type ServiceInstance,
  type ServiceQuery,
  type ServiceState,
} from 'nest-cloud-kubernetes/core/internal';
import type { Pod } from 'nest-cloud-kubernetes/kubernetes/internal';
import { choosePort, isSecure, listPorts, noSuchPort, type Port, type PortWish } from '../ports.js';
import type { Scope } from '../scope.js';
import type { AddressMode, DiscoverySettings } from '../settings.js';
import { metadataOf } from './metadata.js';
import { buildSlices, type SliceInput, type SliceInstances, usableInstances } from './pod-instances.js';
import type { Reading } from './reading.js';
import { type ServicePort, type ServiceRecord, titleOf } from './service-record.js';
import type { SliceRecord } from './slice-record.js';
import { type PodRecord, type Watches, ZONE_LABEL } from './watches.js';

export interface Resolution {
  readonly state: ServiceState;
  /** To be passed back in next time. */
  readonly slices?: readonly SliceInstances[];
}

/** Turns one Service into instances, in its address mode. */
export class ServiceResolver {
  /** Where this process runs. The zone shows once an endpoint on the same node has been seen. */
  caller: ServiceState['caller'];

  constructor(
    private readonly settings: DiscoverySettings,
    private readonly scope: Scope,
    private readonly watches: Watches,
    private readonly pod: Pod,
    private readonly log: Log,
  ) {
    this.caller = pod.inside ? { nodeName: pod.details.nodeName } : undefined;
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
    if (service.type === 'ExternalName') return { state: this.#externalName(service, wish) };
    if (mode === 'pod') return this.#pods(service, wish, reading, previous);
    const port = this.#choose(service, service.ports, wish);
    if (!port) return { state: this.#noSuchPort(service, service.ports, wish) };
    if (mode === 'external') return { state: this.#outside(service, port, reading) };
    return {
      state: found([
        this.#instance(service, `${service.name}.${service.namespace}.svc.${addressing.clusterDomain}`, port),
      ]),
    };
  }

  #pods(service: ServiceRecord, wish: PortWish, reading: Reading, previous: readonly SliceInstances[]): Resolution {
    const slices = this.#slicesOf(service, reading);
    const podsByName = this.#podsOf(service, reading);
    if (reading.pending) return { state: found([]), slices: previous };
    // A headless Service may have no ports, and DNS sends its callers to whichever pod port they name.
    const offered = service.ports.length > 0 ? service.ports : (slices[0]?.ports ?? []);
    const direct = service.headless && typeof wish.port === 'number' ? { name: '', number: wish.port } : undefined;
    const chosen = this.#choose(service, offered, wish);
    if (!chosen && !direct) return { state: this.#noSuchPort(service, offered, wish) };

    const inputs = slices.flatMap((slice): SliceInput[] => {
      const isSole = offered.length === 1 && slice.ports.length === 1;
      const port = chosen ? slice.ports.find(({ name }) => isSole || name === chosen.name) : direct;
      const pods = podsByName && slice.endpoints.map(({ podName }) => podsByName.get(podName ?? ''));
      return port ? [{ service, slice, port, pods }] : [];
    });
    const built = buildSlices(inputs, previous, this.settings);
    const unready = wish.scheme === undefined ? 'last' : 'if-no-other';
    const instances = usableInstances(built, this.settings.includeNotReadyAddresses ? unready : 'never');
    this.#learnZone(instances);
    return { state: instances.length > 0 ? found(instances) : noneReady(service, built), slices: built };
  }

  /** Of one address family, or a dual-stack pod would count twice. */
  #slicesOf(service: ServiceRecord, reading: Reading): SliceRecord[] {
    const watch = this.watches.slices(
      this.scope.namespaces.includes(service.namespace) ? service.namespace : undefined,
    );
    const all = [...reading.view(watch, service.name).items].filter(
      ({ namespace, endpoints }) => namespace === service.namespace && endpoints.length > 0,
    );
    const { podIp } = this.pod.details;
    const preferred = podIp ? (podIp.includes(':') ? 'IPv6' : 'IPv4') : (service.family ?? 'IPv4');
    const ofFamily = all.filter(({ family }) => family === preferred);
    return (ofFamily.length > 0 ? ofFamily : all).sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  #podsOf(service: ServiceRecord, reading: Reading): Map<string, PodRecord> | undefined {
    const { addPodLabels, addPodAnnotations } = this.settings.metadata;
    if (!addPodLabels && !addPodAnnotations) return undefined;
    const { items } = reading.view(this.watches.pods(service.namespace), service.podSelector);
    return new Map(Array.from(items, (pod) => [pod.name, pod]));
  }

  #outside(service: ServiceRecord, port: ServicePort, reading: Reading): ServiceState {
    if (service.outsideHosts?.length)
      return found(service.outsideHosts.map((host) => this.#instance(service, host, port)));
    const { nodePort } = port;
    if (!nodePort) {
      return absent(
        'none-ready',
        `The Service ${titleOf(service)} has no address outside the cluster. Make it a NodePort or a LoadBalancer.`,
      );
    }
    const endpoints = service.localOnly
      ? this.#slicesOf(service, reading).flatMap((slice) => slice.endpoints)
      : undefined;
    const serving = endpoints && new Set(endpoints.filter(({ ready }) => ready).map(({ nodeName }) => nodeName));
    const instances = [...reading.view(this.watches.nodes(), '').items].flatMap(({ name, host, zone }) =>
      host && (serving?.has(name) ?? true)
        ? [this.#instance(service, host, port, { port: nodePort, nodeName: name, zone })]
        : [],
    );
    return instances.length > 0
      ? found(instances)
      : absent('none-ready', `No ready node takes calls for the Service ${titleOf(service)}.`);
  }

  #externalName(service: ServiceRecord, wish: PortWish): ServiceState {
    const [host] = service.outsideHosts ?? [];
    if (!host || !this.settings.includeExternalNameServices) {
      return absent(
        'filtered-out',
        `The Service ${titleOf(service)} is an ExternalName. Set includeExternalNameServices to use it.`,
      );
    }
    // It is only a DNS alias, so its ports, if it has any, bind nobody.
    const usual = service.secured || wish.scheme === 'https' ? 443 : 80;
    const port = this.#choose(service, service.ports, wish) ?? {
      name: '',
      number: typeof wish.port === 'number' ? wish.port : usual,
    };
    return found([this.#instance(service, host, port)]);
  }

  #instance(
    service: ServiceRecord,
    host: string,
    port: Port,
    node?: Pick<ServiceInstance, 'port' | 'nodeName' | 'zone'>,
  ): ServiceInstance {
    return createInstance({
      instanceId: `${service.uid}/${hostAndPort(host, node?.port ?? port.number)}`,
      serviceId: service.name,
      namespace: service.namespace,
      host,
      port: port.number,
      secure: service.secured ?? isSecure(port, this.settings.knownSecurePorts),
      metadata: metadataOf(service, service.ports, this.settings.metadata),
      ...node,
    });
  }

  #choose<P extends Port>(service: ServiceRecord, ports: readonly P[], wish: PortWish): P | undefined {
    const choice = choosePort(ports, wish);
    if (choice?.guessed) {
      this.log.warn(
        `Using the first port of the Service ${titleOf(service)} (${listPorts(ports)}). Name one in its primary-port-name label or in primaryPortName.`,
      );
    }
    return choice?.port;
  }

  #noSuchPort(service: ServiceRecord, ports: readonly Port[], wish: PortWish): ServiceState {
    const state = noSuchPort(titleOf(service), ports, wish);
    if (state.absence && wish.port === undefined) this.log.warn(state.absence.message);
    return state;
  }

  #learnZone(instances: readonly ServiceInstance[]): void {
    if (!this.caller || this.caller.zone) return;
    const { nodeName, labels } = this.pod.details;
    const zone = labels?.[ZONE_LABEL] ?? instances.find((instance) => nodeName && instance.nodeName === nodeName)?.zone;
    if (zone) this.caller = { nodeName, zone };
  }
}

function found(instances: readonly ServiceInstance[]): ServiceState {
  return { instances, stale: false };
}

function noneReady(service: ServiceRecord, slices: readonly SliceInstances[]): ServiceState {
  const unready = slices.reduce((sum, { instances }) => sum + instances.length, 0);
  const detail =
    unready > 0
      ? `none of its ${unready} endpoints is ready. Check their readiness probes`
      : 'it has no endpoints. Check its selector and its pods';
  return absent('none-ready', `The Service ${titleOf(service)} exists, but ${detail}.`);
}
