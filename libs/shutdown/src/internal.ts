// For the package's other libs. Only what `index.ts` exports is public.
export * from './index.js';
export { DELAY_IN_A_POD_MS } from './graceful-shutdown.js';
export { lifecycleSettings } from './settings.js';
export { DEFAULT_TIMEOUT_MS } from './shutdown-sequence.js';
