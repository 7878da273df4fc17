import type { Subscription } from 'rxjs';
import {
  absent,
  type DiscoveryBackend,
  messageOf,
  NestCloudError,
  type ServiceQuery,
  type ServiceState,
} from 'nest-cloud-kubernetes/core/internal';

export interface StateListener {
  next(state: ServiceState): void;
}

const NO_BACKEND = absent(
  'switched-off',
  'No discovery backend is on. Import DiscoveryModule.forRoot(), and leave one in its `backends`.',
);

/**
 * Follows one backend, and the later ones only while it has no instances. An app may hold thousands of these, and
 * a chain of RxJS operators for each would outweigh the instances.
 */
export class FirstWithInstances {
  readonly #subscription: Subscription | undefined;
  #own = NO_BACKEND;
  #later: ServiceState | undefined;
  #fallback: FirstWithInstances | undefined;
  #lastWithInstances: 'own' | 'later' | undefined;

  constructor(
    private readonly backends: readonly DiscoveryBackend[],
    private readonly query: ServiceQuery,
    private readonly listener: StateListener,
  ) {
    try {
      if (backends[0]) this.#subscription = backends[0].follow(query).subscribe(this);
      else listener.next(NO_BACKEND);
    } catch (error) {
      this.error(error);
    }
  }

  next({ instances, stale, absence, affinity, hostName, caller }: ServiceState): void {
    // Written out, since V8 gives each frozen result of a spread a hidden class of its own.
    this.#own = { instances, stale, absence, affinity, hostName, caller, backend: this.backends[0]?.name };
    if (instances.length > 0 || this.backends.length === 1) {
      this.#lastWithInstances = 'own';
      this.#fallback?.close();
      this.#fallback = this.#later = undefined;
      this.listener.next(this.#own);
    } else if (!this.#fallback) {
      const next = (later: ServiceState): void => this.#weigh((this.#later = later));
      this.#fallback = new FirstWithInstances(this.backends.slice(1), this.query, { next });
    } else if (this.#later) {
      this.#weigh(this.#later);
    }
  }

  error(cause: unknown): void {
    const message = `The discovery backend "${this.backends[0]?.name}" failed: ${messageOf(cause)}`;
    this.next(absent('lookup-failed', message, new NestCloudError('DISCOVERY_FAILED', message, { cause })));
  }

  close(): void {
    this.#subscription?.unsubscribe();
    this.#fallback?.close();
  }

  /** A failure keeps the last instances, so only the backend that gave those may report one. */
  #weigh(later: ServiceState): void {
    if (later.instances.length > 0) this.#lastWithInstances = 'later';
    const hasFailure = [this.#own, later].some(({ absence }) => absence?.reason === 'lookup-failed');
    if (hasFailure && this.#lastWithInstances)
      this.listener.next(this.#lastWithInstances === 'own' ? this.#own : later);
    else this.listener.next(moreTelling(this.#own, later));
  }
}

/** "None of its pods is ready" tells more than "Kubernetes is off", and that more than "never heard of it". */
function moreTelling(earlier: ServiceState, later: ServiceState): ServiceState {
  const weight = ({ instances, absence }: ServiceState): number => {
    if (instances.length > 0) return 3;
    if (absence?.reason === 'switched-off') return 1;
    return !absence || absence.reason === 'unknown-service' ? 0 : 2;
  };
  return weight(later) > weight(earlier) || weight(earlier) === 0 ? later : earlier;
}
