// For the package's other libs. `health` exports what is public of it.
export { healthAccess } from './access.js';
export { createRouter } from './create-router.js';
export * from './exchange.js';
export { interceptProbes } from './intercept-probes.js';
export { Layout } from './layout.js';
export { ManagementServer } from './management-server.js';
export { createController } from './management.controller.js';
export { mountRoutes } from './mount-routes.js';
export { Router } from './router.js';
export { type HealthSettings, type ManagementOptions, managementSettings } from './settings.js';
export { Subject } from './subject.js';
