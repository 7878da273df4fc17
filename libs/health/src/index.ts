export { Availability, type AvailabilityState } from 'nest-cloud-kubernetes/core';
export { HealthIndicators } from './checks/health-indicators.js';
export type { HealthOptions } from './health-options.js';
export { HealthModule } from './health.module.js';
export { ManagementServer } from 'nest-cloud-kubernetes/management/internal';
export * from 'nest-cloud-kubernetes/shutdown';
