import { join } from 'node:path';
import { DiscoveryClient, DiscoveryModule } from 'nest-cloud-kubernetes/discovery';
import { KubernetesClient, KubernetesModule, type KubernetesOptions } from 'nest-cloud-kubernetes/kubernetes';
import { boot, folderWith, type ProcessInput } from '../../../test/support/app.js';

export const ON = { NEST_CLOUD_KUBERNETES_ENABLED: 'true' };

export async function start({ env, files }: ProcessInput, options: KubernetesOptions = {}) {
  const booted = await boot({ env, files, imports: [DiscoveryModule.forRoot(), KubernetesModule.forRoot(options)] });
  return { ...booted, discovery: booted.app.get(DiscoveryClient), client: booted.app.get(KubernetesClient) };
}

export function kubeconfig(server: string, ca: string | undefined, user: object, cluster = {}) {
  return JSON.stringify({
    'current-context': 'dev',
    clusters: [{ name: 'c', cluster: { server, 'certificate-authority-data': ca && btoa(ca), ...cluster } }],
    users: [{ name: 'u', user }],
    contexts: ['dev', 'uat'].map((name) => ({ name, context: { cluster: 'c', user: 'u', namespace: `${name}-ns` } })),
  });
}

/** The variables that switch Kubernetes on with this kubeconfig. */
export function using(config: string) {
  return { KUBECONFIG: join(folderWith({ config }), 'config'), ...ON };
}
