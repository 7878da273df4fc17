import type { V1Pod } from '@kubernetes/client-node';
import { DNS_SUBDOMAIN, KubernetesApiError, PODS } from 'nest-cloud-kubernetes/kubernetes/internal';
import type { App } from '../app/app.js';
import { discoverySettingsOf } from '../app/needs.js';
import type { Visit } from './connection.js';

/** The containers that meshes inject. */
const SIDECARS = new Map([
  ['istio-proxy', 'Istio'],
  ['linkerd-proxy', 'Linkerd'],
  ['kuma-sidecar', 'Kuma'],
  ['consul-dataplane', 'Consul'],
]);
/** Discovery finds these by itself. */
const FOUND = ['istio-proxy', 'linkerd-proxy'];
const SAMPLED_PODS = '20';

/** A mesh routes by the Service's address, so calls straight to a pod miss its rules. */
export async function checkMesh(app: App, visit: Visit): Promise<void> {
  const { report } = visit;
  const settings = discoverySettingsOf(app);
  const mode = settings?.addressMode ?? settings?.addressing.mode;
  if (mode === 'service') return report.add('ok', 'The address mode is service, which suits any mesh.');

  const pods = await podsOf(app, visit).catch((error: unknown) => {
    if (error instanceof KubernetesApiError && error.status < 500) return [];
    throw error;
  });
  if (pods.length === 0) return report.add('note', 'Not checked: no pod of the app could be read.');
  const containers = pods.flatMap(({ spec }) => [...(spec?.containers ?? []), ...(spec?.initContainers ?? [])]);
  const sidecar = containers.find(({ name }) => SIDECARS.has(name))?.name;
  if (sidecar === undefined) return report.add('ok', 'The pod has no sidecar of a known mesh.');
  if (mode === undefined && FOUND.includes(sidecar))
    return report.add('ok', `The pod has ${SIDECARS.get(sidecar)}'s sidecar, so calls go to the Service.`);
  report.warn(
    `The pod has ${SIDECARS.get(sidecar)}'s sidecar, ${sidecar}. Calls straight to pods bypass its routing rules.\n` +
      'Set nest.cloud.kubernetes.discovery.address-mode=service, and let the mesh balance.',
  );
}

/** The pod that this runs in, or else those that run as the app's ServiceAccount. */
async function podsOf({ boot }: App, { command, cluster, pod, podNamespace: namespace }: Visit): Promise<V1Pod[]> {
  if (pod.inside && !command.serviceAccount) {
    const access = { resource: PODS, namespace, verbs: ['get'] } as const;
    return [await cluster.api.request<V1Pod>({ verb: 'get', access, name: pod.details.podName })];
  }
  const account = command.serviceAccount ?? boot.applicationName;
  if (account === undefined || !DNS_SUBDOMAIN.test(account)) return [];
  const { items } = await cluster.api.request<{ items?: V1Pod[] | null }>({
    verb: 'list',
    access: { resource: PODS, namespace, verbs: ['list'] },
    query: { limit: SAMPLED_PODS, fieldSelector: `spec.serviceAccountName=${account}` },
  });
  return items ?? [];
}
