import type { PropertySource } from './properties/property.js';

/** The layers between local files and variables: mounts, Secrets and ConfigMaps. `ConfigMapModule` provides them. */
export abstract class ExternalSources {
  /** Whether a source is out of reach. */
  abstract readonly stale: boolean;
  /** Gets the sources as they are now. The first call is the boot's. */
  abstract fetch(): Promise<void>;
  /** The layers as last seen, lowest first. Throws if one is malformed, or is required and absent. */
  abstract layers(): PropertySource[];
  abstract close(): Promise<void>;
}
