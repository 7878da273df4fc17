export { Availability, type AvailabilityState } from 'nest-cloud-kubernetes/core';
export { HealthIndicators } from './checks/health-indicators.js';
export type { HealthOptions } from './health-options.js';
export { HealthModule } from './health.module.js';
export { ManagementServer } from './management/management-server.js';
export {
  enableGracefulShutdown,
  type GracefulShutdown,
  type ShutdownOptions,
} from './shutdown/graceful-shutdown.module.js';
