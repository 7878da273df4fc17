import type { Cluster, KubeConfig, User } from '@kubernetes/client-node';

const NAME = 'nest-cloud-kubernetes';

/** One cluster and one user, in the form that `@kubernetes/client-node` takes. This loads the library. */
export async function libraryConfig(
  cluster: Omit<Cluster, 'name'>,
  user: Omit<User, 'name'>,
  namespace?: string,
): Promise<KubeConfig> {
  const { KubeConfig } = await import('@kubernetes/client-node');
  // The library refuses plain http unless it may skip a check that plain http does not have.
  const skipTLSVerify = cluster.skipTLSVerify || cluster.server.startsWith('http:');
  const config = new KubeConfig();
  config.loadFromOptions({
    clusters: [{ ...cluster, name: NAME, skipTLSVerify }],
    users: [{ ...user, name: NAME }],
    contexts: [{ name: NAME, cluster: NAME, user: NAME, namespace }],
    currentContext: NAME,
  });
  return config;
}
