export type { DiscoveryBackend, HostClaim } from './discovery/discovery-backend.js';
export { DiscoveryClient, type FollowedService } from './discovery/discovery-client.js';
export {
  createInstance,
  type PodMetadata,
  type ServiceInstance,
  type ServiceInstanceInit,
  type TopologyHints,
} from './discovery/service-instance.js';
export { ServiceRegistry } from './discovery/service-registry.js';
export {
  absent,
  type Absence,
  type AbsenceReason,
  type ServiceQuery,
  type ServiceState,
} from './discovery/service-state.js';
export type { ErrorCode } from './error-code.js';
export { NestCloudError } from './errors.js';
export type { Live } from './live.js';
export { Availability, type AvailabilityState, type LifePhase } from './operations/availability.js';
export { GracefulShutdown, type OnApplicationDrain } from './operations/graceful-shutdown.js';
export { type Duration, parseDuration } from './time/duration.js';
