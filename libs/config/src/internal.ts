// For the package's other libs. Only what `index.ts` exports is public.
export * from './index.js';
export { bindConfigSettings } from './settings.js';
export { ConfigSources } from './sources/config-sources.js';
export { configAccess, describeSource, type PlannedSource, planSources } from './sources/plan.js';
