import { type CommandOptions, output } from './commands.js';

/** For `KubernetesModule.forRoot({ enabled: true, client })`. */
export interface ClientSettings {
  masterUrl: string;
  namespace: string;
  oauthToken: string;
  caCertData: string;
}

/** The cluster under test, for tools that read a kubeconfig. Without a file, kubectl's default one is meant. */
export const KUBECONFIG: string | undefined = process.env.TEST_CLUSTER_KUBECONFIG;
export const CONTEXT: string | undefined = process.env.TEST_CLUSTER_CONTEXT;

/** kubectl on the cluster under test. It never uses the current context. */
export async function kubectl(args: readonly string[], { input, env }: CommandOptions = {}): Promise<string> {
  if (!CONTEXT) throw new Error('No cluster is named. Run this through `npm run test:cluster` or `enterLab()`.');
  return output('kubectl', [`--context=${CONTEXT}`, ...args], { input, env: { ...env, KUBECONFIG } });
}

/** The API server's address and authority, and the context's token if it has one. */
export async function contextSettings(): Promise<{ masterUrl: string; caCertData: string; oauthToken?: string }> {
  const { clusters, users } = JSON.parse(await kubectl(['config', 'view', '--minify', '--flatten', '-o=json']));
  return {
    masterUrl: clusters[0].cluster.server,
    caCertData: Buffer.from(clusters[0].cluster['certificate-authority-data'] ?? '', 'base64').toString(),
    oauthToken: users[0].user.token,
  };
}
