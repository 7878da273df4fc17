import { absent, type DiscoveryBackend } from 'nest-cloud-kubernetes/core/internal';
import { of } from 'rxjs';

/** Stands where Kubernetes would, so that a failed call can say why nothing was found. */
export function switchedOffBackend(why: string): DiscoveryBackend {
  const state = absent(
    'switched-off',
    `${why} Or give the service an address under nest.cloud.kubernetes.discovery.instances.`,
  );
  return { name: 'kubernetes', getServices: async () => [], follow: () => of(state) };
}
