import { defer, distinctUntilChanged, filter, map, type Observable, of } from 'rxjs';
import {
  absent,
  CLOSED,
  type DiscoveryBackend,
  DiscoveryClient,
  type FollowedService,
  type HostClaim,
  IdleCache,
  isServiceId,
  isUnderSvc,
  type Log,
  messageOf,
  quote,
  type ServiceInstance,
  type ServiceQuery,
  type ServiceState,
  withoutOtherDomain,
} from 'nest-cloud-kubernetes/core/internal';
import { guarded } from '../guarded-observable.js';
import { Lookup } from './lookup.js';

/** The one `DiscoveryClient`: it stands in front of every backend. */
export class CompositeDiscoveryClient extends DiscoveryClient {
  readonly #lookups = new IdleCache<Lookup>();
  readonly #log: Log;
  readonly #noteVacant = (query: ServiceQuery): void => this.#lookups.noteVacant(keyOf(query));
  #backends: readonly DiscoveryBackend[] = [];
  #asked: readonly DiscoveryBackend[] = [];
  #closed = false;

  constructor(log: Log) {
    super();
    this.#log = log;
  }

  get backends(): readonly string[] {
    return this.#backends.map((backend) => backend.name);
  }

  /** Moves every look-up to these backends, or without any to `standIn`. */
  use(backends: readonly DiscoveryBackend[], standIn?: DiscoveryBackend): void {
    this.#backends = backends;
    this.#asked = backends.length === 0 && standIn ? [standIn] : backends;
    for (const lookup of this.#lookups.values()) lookup.follow(this.#asked);
  }

  async getServices(only?: string): Promise<readonly string[]> {
    if (this.#closed) throw CLOSED.absence?.error;
    const asked = this.#backends.filter(({ name }) => only === undefined || name === only);
    const answers = await Promise.allSettled(asked.map(async (backend) => backend.getServices()));
    const names = answers.flatMap((answer) => (answer.status === 'fulfilled' ? answer.value : []));
    const failure = answers.find((answer) => answer.status === 'rejected');
    if (failure && names.length === 0) throw failure.reason;
    if (failure) this.#log.warn(`The list of services is incomplete: ${messageOf(failure.reason)}`);
    return [...new Set(names)].sort();
  }

  getInstances(serviceId: string): Promise<readonly ServiceInstance[]> {
    return (this.#lookups.get(serviceId) ?? this.#lookup({ serviceId })).instances();
  }

  getState(query: string | ServiceQuery): Promise<ServiceState> {
    return this.#lookup(query).current();
  }

  watch(serviceId: string): Observable<readonly ServiceInstance[]> {
    return this.watchState(serviceId).pipe(
      filter((state) => !state.absence?.error),
      map((state) => state.instances),
      distinctUntilChanged((a, b) => a.length === b.length && a.every((instance, i) => instance === b[i])),
    );
  }

  watchState(query: string | ServiceQuery): Observable<ServiceState> {
    return guarded(
      defer(() => (this.#closed ? of(CLOSED) : this.#lookup(query).states())),
      this.#log,
    );
  }

  claims(host: string): HostClaim {
    const isLabel = !host.includes('.') && !host.includes(':') && host !== 'localhost';
    if (isLabel || isUnderSvc(host)) return 'yes';
    let claim: HostClaim = 'no';
    for (const backend of this.#backends) {
      const answer = backend.claims?.(host) ?? 'no';
      if (answer === 'yes') return answer;
      if (answer !== 'no') claim = answer;
    }
    return claim;
  }

  followed(): FollowedService[] {
    return this.#lookups.values().flatMap(({ query, state }) => (state ? [{ query, state }] : []));
  }

  close(): void {
    this.#closed = true;
    this.#lookups.close();
  }

  #lookup(asked: string | ServiceQuery): Lookup {
    const query = typeof asked === 'object' && asked !== null ? asked : { serviceId: asked };
    const { serviceId } = query;
    if (this.#closed) return answered(query, CLOSED);
    if (!isServiceId(serviceId)) return answered(query, invalidName(serviceId));

    const key = keyOf(query);
    const known = this.#lookups.get(key);
    if (known) return known;
    const shorter = withoutOtherDomain(serviceId);
    if (shorter !== serviceId) return this.#lookup({ ...query, serviceId: shorter });
    const lookup = this.#lookups.add(key, new Lookup(query, this.#noteVacant));
    lookup.follow(this.#asked);
    return lookup;
  }
}

function keyOf({ serviceId, port = '', scheme = '' }: ServiceQuery): string {
  return port === '' && scheme === '' ? serviceId : `${scheme}://${serviceId}:${port}`;
}

function answered(query: ServiceQuery, state: ServiceState): Lookup {
  const lookup = new Lookup(query);
  lookup.state = state;
  return lookup;
}

function invalidName(name: unknown): ServiceState {
  const shown = typeof name === 'string' ? quote(name) : `A value of type ${typeof name}`;
  return absent('unknown-service', `${shown} is no service name: use letters, digits, "-", "_" and ".".`);
}
