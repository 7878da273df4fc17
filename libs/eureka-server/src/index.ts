export { EurekaServerModule } from './eureka-server.module.js';
export type { EurekaServerOptions } from './settings.js';
