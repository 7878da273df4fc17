import { catchError, defer, map, Observable, of, type Subscription } from 'rxjs';
import { messageOf, NestCloudError } from '../errors.js';
import type { DiscoveryBackend } from './discovery-backend.js';
import { absent, type ServiceQuery, type ServiceState } from './service-state.js';

const NO_BACKEND = absent(
  'switched-off',
  'No discovery backend is on. Import DiscoveryModule.forRoot() and enable it.',
);

/** Follows the first backend, and each later one only while all before it have no instances. */
export function firstWithInstances(
  backends: readonly DiscoveryBackend[],
  query: ServiceQuery,
): Observable<ServiceState> {
  const [backend, ...others] = backends;
  if (!backend) return of(NO_BACKEND);
  if (others.length === 0) return statesOf(backend, query);
  return new Observable((subscriber) => {
    let own: ServiceState;
    let later: ServiceState | undefined;
    let fallback: Subscription | undefined;
    const publish = (): void => later && subscriber.next(moreTelling(own, later));
    subscriber.add(() => fallback?.unsubscribe());
    return statesOf(backend, query).subscribe((state) => {
      own = state;
      if (state.instances.length > 0) {
        fallback?.unsubscribe();
        fallback = later = undefined;
        subscriber.next(state);
      } else if (fallback) {
        publish();
      } else {
        fallback = firstWithInstances(others, query).subscribe((next) => {
          later = next;
          publish();
        });
      }
    });
  });
}

/** "None of its pods is ready" tells more than "Kubernetes is off", and that more than "never heard of it". */
function moreTelling(earlier: ServiceState, later: ServiceState): ServiceState {
  const weight = ({ instances, absence }: ServiceState): number => {
    if (instances.length > 0) return 3;
    if (absence?.reason === 'switched-off') return 1;
    return !absence || absence.reason === 'unknown-service' ? 0 : 2;
  };
  return weight(later) > weight(earlier) ? later : earlier;
}

function statesOf(backend: DiscoveryBackend, query: ServiceQuery): Observable<ServiceState> {
  return defer(() => backend.follow(query)).pipe(
    catchError((cause: unknown) => {
      const message = `The discovery backend "${backend.name}" failed: ${messageOf(cause)}`;
      return of(absent('lookup-failed', message, new NestCloudError('DISCOVERY_FAILED', message, { cause })));
    }),
    map((state) => ({ ...state, backend: backend.name })),
  );
}
