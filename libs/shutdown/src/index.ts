export { enableGracefulShutdown, type GracefulShutdown, type ShutdownOptions } from './graceful-shutdown.js';
