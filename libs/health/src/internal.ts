// For the package's other libs. Only what `index.ts` exports is public.
export * from './index.js';
export { healthAccess } from 'nest-cloud-kubernetes/management/internal';
export { settingsIn } from './health-options.js';
export { Layout, managementSettings } from 'nest-cloud-kubernetes/management/internal';
export { DEFAULT_TIMEOUT_MS, DELAY_IN_A_POD_MS, lifecycleSettings } from 'nest-cloud-kubernetes/shutdown/internal';
