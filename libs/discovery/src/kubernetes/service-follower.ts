import { absent, type NestCloudError, type ServiceQuery, type ServiceState } from 'nest-cloud-kubernetes/core/internal';
import type { Subscriber, Unsubscribable } from 'rxjs';
import type { MeshWatch } from '../mesh/mesh-watch.js';
import type { Scope, ServiceName } from '../scope.js';
import type { CallerPlace } from './caller-place.js';
import type { Listener } from './grouped-watch.js';
import { sameOrNew, type SliceInstances } from './pod-instances.js';
import { type Followed, NOT_YET, Reading } from './reading.js';
import { type ServiceRecord, titleOf } from './service-record.js';
import type { ServiceResolver } from './service-resolver.js';
import type { Watches } from './watches.js';

/** What all followers of one backend share. */
export interface FollowerContext {
  readonly scope: Scope;
  readonly watches: Watches;
  readonly resolver: ServiceResolver;
  readonly caller: CallerPlace;
  /** Present in a pod. */
  readonly mesh: MeshWatch | undefined;
  /** Has `update` called soon, once for any number of changes. */
  schedule(follower: ServiceFollower): void;
}

/** The Services of one name. A failure is that of a namespace which has never been listed. */
interface Search {
  readonly all: ServiceRecord[];
  failure: NestCloudError | undefined;
  ownFailure: NestCloudError | undefined;
}

/** Keeps the answer to one query current: which Services it means, and what they resolve to together. */
export class ServiceFollower implements Listener, Unsubscribable {
  #followed: readonly Followed[] = [];
  #slices: readonly SliceInstances[] = [];
  #state: ServiceState | undefined;
  #wasFound = false;
  #meshLook: 'due' | 'under-way' | 'done' = 'due';

  constructor(
    private readonly context: FollowerContext,
    private readonly target: ServiceName,
    private readonly query: ServiceQuery,
    private readonly subscriber: Subscriber<ServiceState>,
  ) {}

  changed(): void {
    this.context.schedule(this);
  }

  update(): void {
    if (this.subscriber.closed) return;
    const reading = new Reading(this, this.#followed);
    const { instances, absence, affinity, hostName } = this.#compute(reading);
    this.#followed = reading.finish();
    if (reading.pending || this.#awaitsMeshLook()) return;
    const { caller } = this.context;
    caller.learnFrom(instances, this);
    const state = { instances, absence, affinity, hostName, stale: reading.stale, caller: caller.current };
    if (this.#state && isSame(this.#state, state)) return;
    this.subscriber.next((this.#state = state));
  }

  /** The last instances stay, marked as stale. */
  fail(error: NestCloudError): void {
    this.subscriber.next((this.#state = failed(error)));
  }

  unsubscribe(): void {
    new Reading(this, this.#followed).finish();
    this.context.caller.forget(this);
  }

  /**
   * A sidecar may open its ports after the app has started. The API server is out of reach until then, so the moment
   * at which a Service is first found is the one to look again: no call then goes past the sidecar.
   */
  #awaitsMeshLook(): boolean {
    if (this.#meshLook === 'due' && this.#wasFound && this.query.scheme !== undefined) {
      const looking = this.context.mesh?.look();
      this.#meshLook = looking ? 'under-way' : 'done';
      void looking?.then(() => {
        this.#meshLook = 'done';
        this.changed();
      });
    }
    return this.#meshLook === 'under-way';
  }

  #compute(reading: Reading): ServiceState {
    const { all, failure, ownFailure } = this.#findServices(reading);
    // A call must not stray to another namespace because the app's own could not be read.
    if (ownFailure && this.query.scheme !== undefined) return failed(ownFailure);

    const services = this.#meant(all.filter((service) => !service.excludedBy));
    // Without a list, "there is none" cannot be told from "I could not look", unless it was seen to go.
    if (services.length === 0) return failure && !this.#wasFound ? failed(failure) : this.#notFound(all[0]);
    this.#wasFound = true;
    const state = this.#resolve(services, reading);
    return state.absence && reading.failure ? failed(reading.failure) : state;
  }

  #findServices(reading: Reading): Search {
    const { scope, watches, resolver } = this.context;
    const { name, namespace } = this.target;
    const searched = scope.namespaces.filter(
      (watched) => namespace === undefined || watched === undefined || watched === namespace,
    );
    const search: Search = { all: [], failure: undefined, ownFailure: undefined };
    for (const watched of searched) {
      const { items, synced, error } = reading.view(watches.services(watched), name);
      if (!synced) search.failure ??= error;
      if (!synced && watched === scope.own) search.ownFailure = error;
      for (const service of items)
        if (namespace === undefined || service.namespace === namespace) search.all.push(service);
    }
    search.all.sort((a, b) => (a.namespace < b.namespace ? -1 : 1));
    if (reading.pending && searched.length === 1)
      resolver.anticipate({ name, namespace: namespace ?? searched[0] }, reading);
    return search;
  }

  /** For a call, the app's own namespace wins. */
  #meant(services: ServiceRecord[]): ServiceRecord[] {
    const own = services.find((service) => service.namespace === this.context.scope.own);
    return own && this.query.scheme !== undefined ? [own] : services;
  }

  #resolve(services: readonly ServiceRecord[], reading: Reading): ServiceState {
    if (services.length > 1 && this.query.scheme !== undefined) {
      const names = services.map(({ name, namespace }) => `${name}.${namespace}`).join(', ');
      return absent(
        'ambiguous-namespace',
        `Several namespaces have a Service ${this.target.name}. Call one of: ${names}.`,
      );
    }
    const resolutions = services.map((service) =>
      this.context.resolver.resolve(service, this.query, reading, this.#slices),
    );
    if (reading.pending) return NOT_YET;
    this.#slices = resolutions.map(({ slices }) => slices ?? []).reduce((a, b) => a.concat(b));
    // Those made from slices have been kept already wherever they did not change.
    const states = resolutions.map(({ state, slices }) => (slices ? state : this.#keepingKnown(state)));
    const { instances, absence } = states.reduce((a, b) =>
      b.absence ? a : { instances: a.instances.concat(b.instances), stale: false },
    );
    const [first] = services;
    const hostName = first && this.context.resolver.hostNameFor(first, this.query);
    return { instances, absence, stale: false, affinity: first?.affinity, hostName };
  }

  #keepingKnown(state: ServiceState): ServiceState {
    const known = new Map(this.#state?.instances.map((instance) => [instance.instanceId, instance]));
    return {
      ...state,
      instances: state.instances.map((instance) => sameOrNew(known.get(instance.instanceId), instance)),
    };
  }

  #notFound(excluded: ServiceRecord | undefined): ServiceState {
    this.#slices = [];
    if (excluded)
      return absent(
        'filtered-out',
        `The Service ${titleOf(excluded)} is left out by the discovery setting ${excluded.excludedBy}.`,
      );
    const where =
      this.target.namespace ?? this.context.scope.namespaces.map((namespace) => namespace ?? 'any').join(' or ');
    return absent(
      'unknown-service',
      `There is no Service ${this.target.name} in namespace ${where}. Check the name, and the discovery settings namespaces and serviceLabels.`,
    );
  }
}

function failed(error: NestCloudError): ServiceState {
  return absent('lookup-failed', error.message, error);
}

function isSame(a: ServiceState, b: ServiceState): boolean {
  return (
    a.stale === b.stale &&
    a.caller === b.caller &&
    a.hostName === b.hostName &&
    a.absence?.message === b.absence?.message &&
    a.affinity?.timeoutMs === b.affinity?.timeoutMs &&
    a.instances.length === b.instances.length &&
    a.instances.every((instance, i) => instance === b.instances[i])
  );
}
