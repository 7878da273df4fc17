// For the package's other libs. Only what `index.ts` exports is public.
export * from './index.js';
export { healthAccess } from 'nest-cloud-kubernetes/management/internal';
export { settingsIn } from './health-options.js';
export { managementSettings } from 'nest-cloud-kubernetes/management/internal';
