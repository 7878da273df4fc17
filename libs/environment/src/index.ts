export { parseSize } from './binding/size.js';
export type { AsyncOptions } from 'nest-cloud-kubernetes/runtime/internal';
export type { OutputOf, Schema, ValidatedClass } from './classes/class-schema.js';
export { type ConfigDefinition, defineConfig, type LiveConfig } from './define-config.js';
export { Environment, type EnvironmentStatus } from './environment.js';
export { EnvironmentModule, type EnvironmentOptions } from './environment.module.js';
export { InjectConfig } from './inject-config.decorator.js';
export type { Origin } from './properties/origin.js';
export type { Place } from './properties/property-index.js';
