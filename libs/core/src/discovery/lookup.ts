import { Observable, type Subscriber, type Subscription } from 'rxjs';
import { NestCloudError } from '../errors.js';
import type { Cached } from '../idle-cache.js';
import type { ServiceInstance } from './service-instance.js';
import { absent, type ServiceQuery, type ServiceState } from './service-state.js';

const CLOSED_MESSAGE = 'The application has closed, and discovery with it.';
export const CLOSED: ServiceState = absent(
  'lookup-failed',
  CLOSED_MESSAGE,
  new NestCloudError('CLOSED', CLOSED_MESSAGE),
);

/** One subscription to the backends, shared by all who ask the same question. */
export class Lookup implements Cached {
  state: ServiceState | undefined;
  readonly #subscribers = new Set<Pick<Subscriber<ServiceState>, 'next' | 'complete'>>();
  #subscription: Subscription | undefined;
  #first: Promise<ServiceState> | undefined;
  #instances: Promise<readonly ServiceInstance[]> | undefined;

  constructor(readonly query: ServiceQuery) {}

  get busy(): boolean {
    // A stale list could not be fetched again.
    return this.#subscribers.size > 0 || (this.state?.stale === true && this.state.instances.length > 0);
  }

  get vacant(): boolean {
    const reason = this.state?.absence?.reason;
    return reason === 'unknown-service' || reason === 'switched-off' || reason === 'lookup-failed';
  }

  start(states: Observable<ServiceState>, onVacant: () => void): void {
    this.#subscription = states.subscribe((state) => {
      this.#publish(state);
      if (this.vacant) onVacant();
    });
  }

  current(): Promise<ServiceState> {
    if (this.state) return Promise.resolve(this.state);
    return (this.#first ??= new Promise((resolve) => {
      const waiter = {
        next: (state: ServiceState): void => {
          this.#subscribers.delete(waiter);
          this.#first = undefined;
          resolve(state);
        },
        complete: (): void => resolve(CLOSED),
      };
      this.#subscribers.add(waiter);
    }));
  }

  /** The same promise until the state changes, so that a warm look-up allocates nothing. */
  instances(): Promise<readonly ServiceInstance[]> {
    return (this.#instances ??= this.current().then(instancesOf));
  }

  states(): Observable<ServiceState> {
    return new Observable((subscriber) => {
      this.#subscribers.add(subscriber);
      if (this.state) subscriber.next(this.state);
      return () => this.#subscribers.delete(subscriber);
    });
  }

  close(): void {
    this.#subscription?.unsubscribe();
    for (const subscriber of this.#subscribers) subscriber.complete();
  }

  #publish(state: ServiceState): void {
    Object.freeze(state.instances);
    this.state = state;
    this.#instances = undefined;
    // A copy, since one who subscribes from within a handler has been given this state already.
    for (const subscriber of Array.from(this.#subscribers)) subscriber.next(state);
  }
}

function instancesOf({ instances, absence }: ServiceState): readonly ServiceInstance[] {
  if (absence?.error) throw absence.error;
  return instances;
}
