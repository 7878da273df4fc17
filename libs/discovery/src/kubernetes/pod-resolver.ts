import { absent, type ServiceState } from 'nest-cloud-kubernetes/core/internal';
import type { Pod } from 'nest-cloud-kubernetes/kubernetes/internal';
import type { Port, PortWish } from '../ports.js';
import type { Scope, ServiceName } from '../scope.js';
import type { DiscoverySettings } from '../settings.js';
import type { GroupedWatch } from './grouped-watch.js';
import { buildSlices, type SliceInput, type SliceInstances, usableInstances } from './pod-instances.js';
import type { PortChooser } from './port-chooser.js';
import { NOT_YET, type Reading } from './reading.js';
import { type ServiceRecord, titleOf } from './service-record.js';
import type { SliceRecord } from './slice-record.js';
import type { PodRecord, Watches } from './watches.js';

export interface Resolution {
  readonly state: ServiceState;
  /** To be passed back in next time. */
  readonly slices?: readonly SliceInstances[];
}

/** Finds the pods behind a Service. */
export class PodResolver {
  constructor(
    private readonly settings: DiscoverySettings,
    private readonly scope: Scope,
    private readonly watches: Watches,
    private readonly pod: Pod,
    private readonly ports: PortChooser,
  ) {}

  resolve(service: ServiceRecord, wish: PortWish, reading: Reading, previous: readonly SliceInstances[]): Resolution {
    const slices = this.slicesOf(service, reading);
    const podsByName = this.#podsOf(service, reading);
    if (reading.pending) return { state: NOT_YET };
    const offered = service.ports.length > 0 ? service.ports : (slices[0]?.ports ?? []);
    const direct = this.ports.undeclared(service, offered, wish);
    const chosen = this.ports.choose(service, offered, wish);
    if (!chosen && !direct) return { state: this.ports.noSuchPort(service, offered, wish) };

    const inputs: SliceInput[] = [];
    for (const slice of slices) {
      const port = chosen ? targetPort(chosen, slice, offered.length === 1) : direct;
      const pods = podsByName && slice.endpoints.map(({ podName }) => podsByName.get(podName ?? ''));
      if (port) inputs.push({ service, slice, port, pods });
    }
    const built = buildSlices(inputs, previous, this.settings);
    const unready = wish.scheme === undefined ? 'last' : 'if-no-other';
    const node = service.sameNodeOnly && wish.scheme !== undefined ? this.pod.details.nodeName : undefined;
    const instances = usableInstances(built, this.settings.includeNotReadyAddresses ? unready : 'never', node);
    if (instances.length > 0) return { state: { instances, stale: false }, slices: built };
    return { state: node ? noneOnNode(service, node) : noneReady(service, built), slices: built };
  }

  anticipate(service: ServiceName, reading: Reading): void {
    const watch = this.#sliceWatch(service);
    if (watch.hasRoomToSpare) reading.view(watch, service.name);
  }

  /** Of one address family, or a dual-stack pod would count twice. */
  slicesOf(service: ServiceRecord, reading: Reading): SliceRecord[] {
    const all = [...reading.require(this.#sliceWatch(service), service.name).items].filter(
      ({ namespace, endpoints }) => namespace === service.namespace && endpoints.length > 0,
    );
    const { podIp } = this.pod.details;
    const preferred = podIp ? (podIp.includes(':') ? 'IPv6' : 'IPv4') : (service.family ?? 'IPv4');
    const ofFamily = all.filter(({ family }) => family === preferred);
    return (ofFamily.length > 0 ? ofFamily : all).sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  #sliceWatch({ namespace }: ServiceName): GroupedWatch<SliceRecord> {
    return this.watches.slices(this.scope.namespaces.includes(namespace) ? namespace : undefined);
  }

  #podsOf(service: ServiceRecord, reading: Reading): Map<string, PodRecord> | undefined {
    const { addPodLabels, addPodAnnotations } = this.settings.metadata;
    if (!addPodLabels && !addPodAnnotations) return undefined;
    const { items } = reading.view(this.watches.pods(service.namespace), service.podSelector);
    return new Map(Array.from(items, (pod) => [pod.name, pod]));
  }
}

/** A slice that was written by hand may misname its only port, and seldom repeats the Service's `appProtocol`. */
function targetPort(chosen: Port, { ports }: SliceRecord, isOnlyOne: boolean): Port | undefined {
  const port = isOnlyOne && ports.length === 1 ? ports[0] : ports.find(({ name }) => name === chosen.name);
  return port && !port.appProtocol && chosen.appProtocol ? { ...port, appProtocol: chosen.appProtocol } : port;
}

function noneOnNode(service: ServiceRecord, node: string): ServiceState {
  return absent(
    'none-ready',
    `The Service ${titleOf(service)} has internalTrafficPolicy: Local, and no ready pod on this node, ${node}. Run one there, or set the policy to Cluster.`,
  );
}

function noneReady(service: ServiceRecord, slices: readonly SliceInstances[]): ServiceState {
  const unready = slices.reduce((sum, { instances }) => sum + instances.length, 0);
  const detail =
    unready > 0
      ? `none of its ${unready} endpoints is ready. Check their readiness probes`
      : 'it has no endpoints. Check its selector and its pods';
  return absent('none-ready', `The Service ${titleOf(service)} exists, but ${detail}.`);
}
