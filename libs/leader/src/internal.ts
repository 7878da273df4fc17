// For the package's other libs. Only what `index.ts` exports is public.
export * from './index.js';
export { leaderAccess } from './access.js';
export { leaderDefaults, leaderSettings } from './settings.js';
