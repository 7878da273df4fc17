// For the package's other libs. Only what `index.ts` exports is public.
export * from './index.js';
export { CoreModule } from './core.module.js';
export { CompositeDiscoveryClient } from './discovery/composite-discovery-client.js';
export { PlatformBackends, RegistryBackends } from './discovery/discovery-backend.js';
export { hostAndPort } from './discovery/service-instance.js';
export { messageOf, quote } from './errors.js';
export { guarded } from './guarded-observable.js';
export { type Cached, IdleCache } from './idle-cache.js';
export type { Log } from './log.js';
export * from './operations/contributions.js';
export { backoffMs, type BackoffOptions } from './time/backoff.js';
export { DURATION_FORMS, readDuration } from './time/duration.js';
export { pause } from './time/pause.js';
export { withoutRepeats } from './quiet-log.js';
export { startLastAndStopFirst, transportsOf } from './operations/lifecycle.module.js';
export { Startup, type Transport } from './operations/startup.js';
export { gateOf } from './operations/request-gate.js';
