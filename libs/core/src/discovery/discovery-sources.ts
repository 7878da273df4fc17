import { map, type Observable, of } from 'rxjs';
import { NestCloudError } from '../errors.js';
import type { DiscoveryBackend, PlatformBackends, RegistryBackends } from './discovery-backend.js';

/** The imported modules that find instances, whether or not their settings have switched a backend on. */
export class DiscoverySources {
  constructor(
    private readonly platform?: PlatformBackends,
    private readonly registry?: RegistryBackends,
  ) {}

  /** In the order in which they are asked: the current ones at once, then new ones whenever the settings change. */
  get backends(): Observable<readonly DiscoveryBackend[]> {
    const { platform, registry } = this;
    return (platform?.backends ?? of([])).pipe(map((first) => [...first, ...(registry?.backends ?? [])]));
  }

  /** Answers while there is no backend. */
  get standIn(): DiscoveryBackend | undefined {
    return this.registry?.switchedOff;
  }

  /** For a module that is useless without instances. */
  require(module: string): void {
    if (this.platform || this.registry) return;
    throw new NestCloudError(
      'MODULE_MISSING',
      `${module} has no source of instances. Import DiscoveryModule.forRoot() or EurekaModule.forRoot().`,
    );
  }
}
