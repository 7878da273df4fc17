// For the package's other libs. Only what `index.ts` exports is public.
export * from './index.js';
export { clientDefinitionOf } from './service-client.decorator.js';
