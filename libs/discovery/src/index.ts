export { type DiscoveryBackend, DiscoveryClient, type ServiceInstance } from 'nest-cloud-kubernetes/core';
// `@nestjs/core` has a DiscoveryModule too, and editors like to import that one.
export { DiscoveryModule, DiscoveryModule as KubernetesDiscoveryModule } from './discovery.module.js';
export type { AddressMode, DiscoveryOptions, ServiceFilter } from './settings.js';
