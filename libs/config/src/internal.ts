// For the package's other libs. Only what `index.ts` exports is public.
export * from './index.js';
export { bindConfigSettings } from './settings.js';
export { configAccess } from './sources/plan.js';
