import type { PropertySource } from './properties/property.js';

/** What one edit replaces whole: a ConfigMap, a Secret, a mount, or the local files. */
export interface SourceUnit {
  /** The same through its edits. In this order, units go from lowest to highest. */
  readonly id: string;
  /** Lowest first, and the same objects until it is edited. Throws if it is malformed, or is required and absent. */
  layers(): readonly PropertySource[];
  /** Does part of the work of `layers` ahead of it. It never throws. */
  begin?(): void;
  /** Told why its latest edit was refused, at each reload until it is mended. */
  onRefusal?(reason: string): void;
}

/** The layers between local files and variables: mounts, Secrets and ConfigMaps. `ConfigMapModule` provides them. */
export abstract class ExternalSources {
  /** Whether a source is out of reach. */
  abstract readonly stale: boolean;
  /** Gets the sources as they are now. The first call is the boot's. */
  abstract fetch(): Promise<void>;
  /** The sources as last seen, lowest first. */
  abstract units(): SourceUnit[];
  abstract close(): Promise<void>;
}
