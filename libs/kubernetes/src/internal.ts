// For the package's other libs. Only what `index.ts` exports is public.
export * from './index.js';
export type { ApiCall, ApiClient } from './api/api-client.js';
export { KubernetesApiError, ruleFor } from './api/api-error.js';
export * from './api/names.js';
export * from './api/resources.js';
export { Cluster, HOW_TO_SWITCH_ON } from './cluster.js';
export { ClusterModule } from './kubernetes.module.js';
export { kubernetesSettings } from './settings.js';
export type { Selection } from './watch/feed.js';
export type { Mirror, Mirrored, Update } from './watch/mirror.js';
export { ZONE_LABEL } from './pod.js';
