import {
  type DiscoveryBackend,
  KUBERNETES_BACKEND,
  type Live,
  type Log,
  PlatformBackends,
  quote,
  switchedOffBackend,
  withoutRepeats,
} from 'nest-cloud-kubernetes/core/internal';
import type { Environment } from 'nest-cloud-kubernetes/environment/internal';
import { type Cluster, HOW_TO_SWITCH_ON, type Pod } from 'nest-cloud-kubernetes/kubernetes/internal';
import { BehaviorSubject } from 'rxjs';
import { DnsBackend } from './backends/dns.js';
import { FixedBackend } from './backends/fixed.js';
import { VariablesBackend } from './backends/variables.js';
import { KubernetesBackend } from './kubernetes/kubernetes-backend.js';
import { MeshWatch } from './mesh/mesh-watch.js';
import { Scope } from './scope.js';
import { addressingSettings, type DiscoveryOptions, type DiscoverySettings, discoverySettings } from './settings.js';

/** The backends that the settings name, built again whenever those change. */
export class ConfiguredBackends extends PlatformBackends {
  readonly backends: BehaviorSubject<readonly DiscoveryBackend[]>;
  readonly #cluster: Cluster;
  readonly #pod: Pod;
  readonly #log: Log;
  readonly #toClose: { close(): void }[] = [];
  /** Outlives a change of settings, so that what it found is not forgotten. */
  #mesh: MeshWatch | undefined;

  constructor(environment: Environment, options: DiscoveryOptions, cluster: Cluster, pod: Pod, log: Log) {
    super();
    this.#cluster = cluster;
    this.#pod = pod;
    this.#log = log;
    const discovery = environment.bind(discoverySettings, options);
    const addressing = environment.bind(addressingSettings);
    const build = (): DiscoveryBackend[] => this.#build({ ...discovery.value, addressing: addressing.value });
    this.backends = new BehaviorSubject<readonly DiscoveryBackend[]>(build());
    for (const { changes } of [discovery, addressing] as Live<unknown>[]) {
      changes.subscribe(() => {
        const replaced = this.#toClose.splice(0);
        this.backends.next(build());
        for (const backend of replaced) backend.close();
      });
    }
  }

  close(): void {
    this.#mesh?.close();
    for (const backend of this.#toClose.splice(0)) backend.close();
  }

  #build(settings: DiscoverySettings): DiscoveryBackend[] {
    const scope = new Scope(settings, this.#cluster.namespace);
    const order = settings.backends.includes('fixed') ? settings.backends : ['fixed' as const, ...settings.backends];
    return [...new Set(order)].flatMap((backend) => {
      if (backend === 'fixed') return this.#fixed(settings);
      if (backend === 'kubernetes') return this.#kubernetes(settings, scope);
      if (backend === 'dns') return this.#closing(new DnsBackend(settings, scope));
      return backend === 'variables' ? new VariablesBackend(settings) : backend;
    });
  }

  #fixed({ instances }: DiscoverySettings): DiscoveryBackend[] {
    const backend = new FixedBackend(instances);
    for (const [name, state] of backend.states)
      this.#log.log(`${quote(name)} has fixed addresses: ${state.instances.map(({ uri }) => uri).join(', ')}`);
    return backend.states.size > 0 ? [backend] : [];
  }

  #kubernetes(settings: DiscoverySettings, scope: Scope): DiscoveryBackend {
    if (!settings.enabled)
      return switchedOff('Kubernetes discovery is switched off. Set nest.cloud.kubernetes.discovery.enabled=true.');
    if (!this.#cluster.enabled) return switchedOff(`Kubernetes is switched off. ${HOW_TO_SWITCH_ON}`);
    if (this.#pod.inside) this.#mesh ??= new MeshWatch();
    const log = withoutRepeats(this.#log);
    return this.#closing(new KubernetesBackend(this.#cluster, this.#pod, this.#mesh, settings, scope, log));
  }

  #closing<T extends { close(): void }>(backend: T): T {
    this.#toClose.push(backend);
    return backend;
  }
}

function switchedOff(why: string): DiscoveryBackend {
  const otherWay = 'Or give the service an address under nest.cloud.kubernetes.discovery.instances.';
  return switchedOffBackend(KUBERNETES_BACKEND, `${why} ${otherWay}`);
}
