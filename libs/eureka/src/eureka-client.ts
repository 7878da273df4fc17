import {
  type DiscoveryBackend,
  NestCloudError,
  pause,
  type RegistryBackends,
  type ServiceRegistry,
  switchedOffBackend,
  withoutRepeats,
} from 'nest-cloud-kubernetes/core/internal';
import { EurekaBackend } from './discovery/eureka-backend.js';
import { RegistryFetcher } from './discovery/registry-fetcher.js';
import { Announcer, type AnnouncerContext } from './registration/announcer.js';
import { Registration } from './registration/registration.js';
import { clientHealth, clientMetrics } from './reports.js';
import { EurekaHttp } from './transport/eureka-http.js';
import { serversByZone } from './transport/server-address.js';
import { ServerList } from './transport/server-list.js';

// How long a server that does not answer may hold up the boot, or the shutdown.
const MAX_HOLD_UP_MS = 3000;

const NOT_REGISTERING: ServiceRegistry = {
  registered: false,
  deregister: () => Promise.resolve(),
  register: () => {
    const message = 'Registering is off. Set eureka.client.service-url.defaultZone and register-with-eureka.';
    return Promise.reject(new NestCloudError('EUREKA_OFF', message));
  },
};

/** The parts of the client that the settings switch on, and their lifetime. */
export class EurekaClient implements RegistryBackends {
  readonly backends: DiscoveryBackend[] = [];
  readonly switchedOff = switchedOffBackend(
    'eureka',
    'Eureka finds no services. Set eureka.client.service-url.defaultZone, with enabled and fetch-registry on.',
  );
  readonly #stop = new AbortController();
  readonly #http: EurekaHttp | undefined;
  readonly #fetcher: RegistryFetcher | undefined;
  readonly #registration: Registration | undefined;
  readonly #announcer: Announcer | undefined;
  #renewing: Promise<void> | undefined;

  constructor(private readonly context: AnnouncerContext) {
    const { client, instance, contributions } = context;
    const zones = client.enabled ? serversByZone(client) : [];
    if (zones.length === 0) {
      const reason = client.enabled ? 'service-url.defaultZone is not set' : 'enabled is false';
      context.log.log(`Eureka is idle: eureka.client.${reason}.`);
      return;
    }
    const log = withoutRepeats(context.log);
    this.#http = new EurekaHttp(client);
    const servers = new ServerList(zones, this.#http);
    if (client.registerWithEureka) {
      this.#registration = new Registration(servers, log);
      this.#announcer = new Announcer(this.#registration, { ...context, log });
      contributions.drainHooks.push(this.#announcer);
    }
    if (client.fetchRegistry) {
      this.#fetcher = new RegistryFetcher(servers, client, log);
      const options = { onlyUp: client.filterOnlyUpInstances, zone: instance.value.metadataMap.zone };
      this.backends.push(new EurekaBackend(this.#fetcher, options));
    }
    const parts = { registration: this.#registration, fetcher: this.#fetcher };
    contributions.health.set('eureka', () => clientHealth(parts, servers.currentUrl));
    contributions.metrics.push(() => clientMetrics(parts));
  }

  get registry(): ServiceRegistry {
    return this.#registration ?? NOT_REGISTERING;
  }

  /** Waits a little for the first fetch, since `claims` can only answer from a copy. */
  async start(): Promise<void> {
    const renewalMs = this.context.instance.value.leaseRenewalIntervalInSeconds * 1000;
    this.#renewing = this.#registration?.keepRenewing(renewalMs, this.#stop.signal);
    this.#announcer?.start();
    await this.#briefly(Promise.allSettled(this.backends.map((backend) => backend.getServices())));
  }

  async leave(): Promise<void> {
    if (this.#announcer) await this.#briefly(this.#announcer.onDrain());
  }

  async close(): Promise<void> {
    this.#stop.abort();
    await Promise.all([this.#fetcher?.stop(), this.#http?.close(), this.#renewing]);
  }

  async #briefly(work: Promise<unknown>): Promise<void> {
    await Promise.race([work, pause(MAX_HOLD_UP_MS, this.#stop.signal)]);
  }
}
