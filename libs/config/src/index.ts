export { defineConfig, Environment, InjectConfig, type LiveConfig } from 'nest-cloud-kubernetes/environment';
export { ConfigMapModule, type ConfigMapOptions } from './config-map.module.js';
export { withEnvironment } from './nest-config/with-environment.module.js';
export { refreshable, type RefreshableOptions } from './refreshable-provider.js';
export type { ConfigSourceOptions, MountOptions, ReloadOptions, SourceOptions } from './settings.js';
