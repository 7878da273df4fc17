import {
  absent,
  CLOSED,
  type DiscoveryBackend,
  type HostClaim,
  type Log,
  messageOf,
  NestCloudError,
  quote,
  type ServiceQuery,
  type ServiceState,
  KUBERNETES_BACKEND,
} from 'nest-cloud-kubernetes/core/internal';
import type { Cluster, Pod } from 'nest-cloud-kubernetes/kubernetes/internal';
import { Observable, of, type Subscription } from 'rxjs';
import type { MeshWatch } from '../mesh/mesh-watch.js';
import type { Scope } from '../scope.js';
import type { DiscoverySettings } from '../settings.js';
import { CallerPlace } from './caller-place.js';
import { type FollowerContext, ServiceFollower } from './service-follower.js';
import { ServiceResolver } from './service-resolver.js';
import { Watches } from './watches.js';

// Few enough that thousands of services do not block the process, and enough that the watches see a burst as one.
const UPDATES_PER_TURN = 250;

/** Services and EndpointSlices. Nothing is watched until it is asked for. */
export class KubernetesBackend implements DiscoveryBackend {
  readonly name = KUBERNETES_BACKEND;
  readonly #context: FollowerContext;
  readonly #due = new Set<ServiceFollower>();
  readonly #forCalls = new Set<ServiceFollower>();
  readonly #meshChanges: Subscription | undefined;
  readonly #log: Log;
  #flush: NodeJS.Immediate | undefined;
  #closed = false;

  constructor(
    cluster: Cluster,
    pod: Pod,
    mesh: MeshWatch | undefined,
    settings: DiscoverySettings,
    scope: Scope,
    log: Log,
  ) {
    const watches = new Watches(cluster, settings, log);
    const resolver = new ServiceResolver(settings, scope, watches, pod, mesh, log);
    const caller = new CallerPlace(pod, log);
    this.#context = { scope, watches, resolver, caller, mesh, schedule: (follower) => this.#schedule(follower) };
    this.#log = log;
    this.#meshChanges = mesh?.found.subscribe((found) => {
      if (found) log.log(meshNotice(found, settings));
      for (const follower of this.#forCalls) follower.changed();
    });
  }

  async getServices(): Promise<readonly string[]> {
    const { scope, watches } = this.#context;
    const views = await Promise.all(scope.namespaces.map((namespace) => watches.services(namespace).viewAll()));
    if (!views.some(({ synced }) => synced)) {
      throw views[0]?.error ?? new NestCloudError('CLOSED', 'Discovery closed before the services were listed.');
    }
    return views.flatMap(({ items }) =>
      [...items].filter((service) => !service.excludedBy).map((service) => service.name),
    );
  }

  follow(query: ServiceQuery): Observable<ServiceState> {
    if (this.#closed) return of(CLOSED);
    const { scope } = this.#context;
    const target = scope.parse(query.serviceId);
    if (!target)
      return of(
        absent(
          'unknown-service',
          `${quote(query.serviceId)} cannot name a Service: those have lower-case letters, digits and "-".`,
        ),
      );
    if (target.namespace !== undefined && !scope.includes(target.namespace)) {
      return of(
        absent(
          'unknown-service',
          `Discovery does not look in namespace ${target.namespace}. Add it to the discovery setting namespaces.`,
        ),
      );
    }
    return new Observable((subscriber) => {
      const follower = new ServiceFollower(this.#context, target, query, subscriber);
      this.#schedule(follower);
      if (query.scheme === undefined) return follower;
      this.#forCalls.add(follower);
      return () => {
        this.#forCalls.delete(follower);
        follower.unsubscribe();
      };
    });
  }

  claims(host: string): HostClaim {
    return this.#context.scope.claims(host);
  }

  close(): void {
    this.#closed = true;
    clearImmediate(this.#flush);
    this.#meshChanges?.unsubscribe();
    this.#context.watches.close();
  }

  /** Events that arrive together are applied together. */
  #schedule(follower: ServiceFollower): void {
    if (this.#closed) return;
    this.#due.add(follower);
    this.#flush ??= setImmediate(() => this.#updateSome());
  }

  #updateSome(): void {
    let room = UPDATES_PER_TURN;
    for (const follower of this.#due) {
      if (room-- === 0) break;
      this.#due.delete(follower);
      this.#update(follower);
    }
    this.#flush = this.#due.size > 0 && !this.#closed ? setImmediate(() => this.#updateSome()) : undefined;
  }

  #update(follower: ServiceFollower): void {
    try {
      follower.update();
    } catch (cause) {
      const message = `The new state of a service could not be read: ${messageOf(cause)}`;
      this.#log.error(message);
      follower.fail(new NestCloudError('DISCOVERY_FAILED', message, { cause }));
    }
  }
}

function meshNotice(mesh: string, { addressMode, addressing }: DiscoverySettings): string {
  const mode = addressMode ?? addressing.mode;
  const outcome = mode
    ? `The address mode is set to ${mode}, and stays so.`
    : "Calls go to each Service's address, and the mesh balances them. To choose otherwise, set nest.cloud.kubernetes.discovery.address-mode.";
  return `This pod is in a service mesh: it has ${mesh}. ${outcome}`;
}
