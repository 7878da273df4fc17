import type {
  Availability,
  Contributions,
  DiscoveryClient,
  FollowedService,
} from 'nest-cloud-kubernetes/core/internal';
import type { LayeredEnvironment } from 'nest-cloud-kubernetes/environment/internal';
import type { Cluster, Pod, PodDetails } from 'nest-cloud-kubernetes/kubernetes/internal';
import { readsPod } from './access.js';
import type { ManagementSettings } from './settings.js';

/** The app that the indicators and endpoints describe. All of it is read from memory. */
export class Subject {
  readonly #readsPod: boolean;

  constructor(
    readonly settings: ManagementSettings,
    readonly availability: Availability,
    readonly contributions: Contributions,
    readonly environment: LayeredEnvironment,
    readonly discovery: DiscoveryClient,
    readonly cluster: Cluster,
    private readonly pod: Pod,
  ) {
    this.#readsPod = readsPod(settings, environment);
  }

  /** What is known now. What only the API server knows is fetched in the background, for the next reader. */
  podDetails(): PodDetails {
    if (this.#readsPod) void this.pod.describe();
    return this.pod.details;
  }

  /** Names that no backend knows are left out: they may come from requests. */
  followed(): FollowedService[] {
    return this.discovery.followed().filter(({ state }) => state.absence?.reason !== 'unknown-service');
  }
}
