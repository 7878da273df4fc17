import {
  absent,
  createInstance,
  hostAndPort,
  type ServiceInstance,
  type ServiceState,
} from 'nest-cloud-kubernetes/core/internal';
import { isSecure, type Port, type PortWish } from '../ports.js';
import type { DiscoverySettings } from '../settings.js';
import { metadataOf } from './metadata.js';
import type { PodResolver } from './pod-resolver.js';
import type { PortChooser } from './port-chooser.js';
import type { Reading } from './reading.js';
import { type ServicePort, type ServiceRecord, titleOf } from './service-record.js';
import type { Watches } from './watches.js';

/** Finds the addresses that stand in front of a Service's pods: its name, its load balancer, its nodes, or its alias. */
export class FrontResolver {
  constructor(
    private readonly settings: DiscoverySettings,
    private readonly watches: Watches,
    private readonly pods: PodResolver,
    private readonly ports: PortChooser,
  ) {}

  clusterName(service: ServiceRecord, port: Port): ServiceState {
    const host = `${service.name}.${service.namespace}.svc.${this.settings.addressing.clusterDomain}`;
    return found([this.#instance(service, host, port)]);
  }

  /** For when nobody chose the Service's name, and so nobody has checked the `cluster-domain` that it ends in. */
  clusterIp(service: ServiceRecord, port: Port): ServiceState {
    return service.clusterIp
      ? found([this.#instance(service, service.clusterIp, port)])
      : this.clusterName(service, port);
  }

  outside(service: ServiceRecord, port: ServicePort, reading: Reading): ServiceState {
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
      ? this.pods.slicesOf(service, reading).flatMap((slice) => slice.endpoints)
      : undefined;
    const serving = endpoints && new Set(endpoints.filter(({ ready }) => ready).map(({ nodeName }) => nodeName));
    const instances = [...reading.require(this.watches.nodes(), '').items].flatMap(({ name, host, zone }) =>
      host && (serving?.has(name) ?? true)
        ? [this.#instance(service, host, port, { port: nodePort, nodeName: name, zone })]
        : [],
    );
    return instances.length > 0
      ? found(instances)
      : absent('none-ready', `No ready node takes calls for the Service ${titleOf(service)}.`);
  }

  externalName(service: ServiceRecord, wish: PortWish): ServiceState {
    const [host] = service.outsideHosts ?? [];
    if (!host || !this.settings.includeExternalNameServices) {
      return absent(
        'filtered-out',
        `The Service ${titleOf(service)} is an ExternalName. Set includeExternalNameServices to use it.`,
      );
    }
    // It is only a DNS alias, so its ports, if it has any, bind nobody.
    const usual = service.secured || wish.scheme === 'https' ? 443 : 80;
    const port = this.ports.choose(service, service.ports, wish) ?? {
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
}

function found(instances: readonly ServiceInstance[]): ServiceState {
  return { instances, stale: false };
}
