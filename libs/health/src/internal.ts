// For the package's other libs. Only what `index.ts` exports is public.
export * from './index.js';
export { healthAccess } from './access.js';
export { settingsIn } from './health-options.js';
export { managementSettings } from './settings.js';
