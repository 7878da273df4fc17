export { loggingSettings } from './logging/log-levels.js';
