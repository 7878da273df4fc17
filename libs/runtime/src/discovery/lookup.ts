import { Observable, type Subscriber } from 'rxjs';
import {
  CLOSED,
  type Cached,
  type DiscoveryBackend,
  isVacantOrWrongPort,
  type ServiceInstance,
  type ServiceQuery,
  type ServiceState,
} from 'nest-cloud-kubernetes/core/internal';
import { FirstWithInstances, type StateListener } from './first-with-instances.js';

/** One subscription to the backends, shared by all who ask the same question. */
export class Lookup implements Cached, StateListener {
  state: ServiceState | undefined;
  #subscribers: Set<Subscriber<ServiceState>> | undefined;
  #source: FirstWithInstances | undefined;
  #first: { readonly promise: Promise<ServiceState>; readonly resolve: (state: ServiceState) => void } | undefined;
  #instances: Promise<readonly ServiceInstance[]> | undefined;

  constructor(
    readonly query: ServiceQuery,
    private readonly onVacant?: (query: ServiceQuery) => void,
  ) {}

  get busy(): boolean {
    if (!this.state || this.#subscribers?.size) return true;
    // A stale list could not be fetched again.
    return this.state.stale && this.state.instances.length > 0;
  }

  get vacant(): boolean {
    return isVacantOrWrongPort(this.state);
  }

  /** Replaces the backends. The state stays until the new ones give theirs. */
  follow(backends: readonly DiscoveryBackend[]): void {
    this.#source?.close();
    this.#source = new FirstWithInstances(backends, this.query, this);
  }

  current(): Promise<ServiceState> {
    if (this.state) return Promise.resolve(this.state);
    if (!this.#first) {
      let resolve!: (state: ServiceState) => void;
      this.#first = { promise: new Promise((settle) => (resolve = settle)), resolve };
    }
    return this.#first.promise;
  }

  /** The same promise until the state changes, so that a warm look-up allocates nothing. */
  instances(): Promise<readonly ServiceInstance[]> {
    return (this.#instances ??= this.current().then(instancesOf));
  }

  states(): Observable<ServiceState> {
    return new Observable((subscriber) => {
      (this.#subscribers ??= new Set()).add(subscriber);
      if (this.state) subscriber.next(this.state);
      return () => this.#subscribers?.delete(subscriber);
    });
  }

  next(received: ServiceState): void {
    // Failing to find out is no reason to forget what was known.
    const lastGood =
      received.absence?.reason === 'lookup-failed' && this.state?.instances.length ? this.state : undefined;
    if (lastGood?.stale) return;
    const state = Object.freeze(lastGood ? { ...lastGood, stale: true } : received);
    Object.freeze(state.instances);
    this.state = state;
    this.#first?.resolve(state);
    this.#first = this.#instances = undefined;
    // A copy, since one who subscribes from within a handler has been given this state already.
    for (const subscriber of Array.from(this.#subscribers ?? [])) subscriber.next(state);
    if (this.vacant) this.onVacant?.(this.query);
  }

  close(): void {
    this.#source?.close();
    this.#first?.resolve(CLOSED);
    for (const subscriber of this.#subscribers ?? []) subscriber.complete();
  }
}

function instancesOf({ instances, absence }: ServiceState): readonly ServiceInstance[] {
  if (absence?.error) throw absence.error;
  return instances;
}
