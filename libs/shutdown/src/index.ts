export { GracefulShutdown, type OnApplicationDrain } from 'nest-cloud-kubernetes/core';
export { enableGracefulShutdown, type ShutdownOptions } from './graceful-shutdown.js';
