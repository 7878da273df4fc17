// For the package's other libs. Only what `index.ts` exports is public.
export * from './index.js';
export { bindConfigSettings, type ConfigSettings } from './settings.js';
export { ConfigSources } from './sources/config-sources.js';
export {
  configAccess,
  describeSource,
  eventsAccess,
  type Mount,
  planMounts,
  type PlannedSource,
  planSources,
} from './sources/plan.js';
export { Generation, type ConfigRoot } from './nest-config/generation.js';
export { configRootsIn } from './nest-config/with-environment.module.js';
export { keySetOf, missingSource } from './sources/data-object.js';
export { KeyLayers, type KeySet } from './sources/key-layers.js';
export { missingMount, mountKeySet } from './sources/mount-source.js';
export { EarlyReads } from './nest-config/early-reads.js';
