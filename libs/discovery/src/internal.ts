// For the package's other libs. Only what `index.ts` exports is public.
export * from './index.js';
export { discoveryAccess } from './access.js';
export { ConfiguredBackends } from './configured-backends.js';
export { addressingSettings, type DiscoverySettings, discoverySettings } from './settings.js';
