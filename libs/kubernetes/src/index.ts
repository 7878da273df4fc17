export { KubernetesClient } from './kubernetes-client.js';
export { KubernetesModule } from './kubernetes.module.js';
export { Pod, type PodDetails } from './pod.js';
export type { KubernetesOptions } from './settings.js';
