export { EurekaModule } from './eureka.module.js';
export type { EurekaOptions } from './settings.js';
