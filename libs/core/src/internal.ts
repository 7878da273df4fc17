// For the package's other libs. Only what `index.ts` exports is public.
export * from './index.js';
export {
  KUBERNETES_BACKEND,
  PlatformBackends,
  RegistryBackends,
  switchedOffBackend,
} from './discovery/discovery-backend.js';
export { DiscoverySources } from './discovery/discovery-sources.js';
export { hostAndPort } from './discovery/service-instance.js';
export { isServiceId, isUnderSvc, withoutOtherDomain } from './discovery/service-name.js';
export { CLOSED, isVacant, isVacantOrWrongPort } from './discovery/service-state.js';
export { messageOf, quote } from './errors.js';
export { type Cached, IdleCache } from './idle-cache.js';
export { type Log, redactingLog } from './log.js';
export { loadNodesFetch } from './nodes-fetch.js';
export * from './operations/contributions.js';
export * from './operations/metric.js';
export { peerMissing } from './optional-peer.js';
export { withoutRepeats } from './quiet-log.js';
export { backoffMs } from './time/backoff.js';
export { DURATION_FORMS, readDuration } from './time/duration.js';
export { pause } from './time/pause.js';
export { TimeSlice } from './time/time-slice.js';
