import { homedir } from 'node:os';
import { join } from 'node:path';
import { hostAndPort, NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import { type BootEnvironment, readText } from 'nest-cloud-kubernetes/environment/internal';
import type { ClientSettings } from '../settings.js';
import type { Connection, Credentials } from './connection.js';
import { kubeconfigConnection } from './kubeconfig.js';
import { proxyAgent } from './proxy-agent.js';
import { proxyFromVariables } from './proxy-variables.js';
import type { ServiceAccount } from './service-account.js';

const API_SERVICE_NAME = /^kubernetes(\.default(\.svc(\.cluster\.local)?)?)?$/;

/** A named URL, else a named kubeconfig, else the pod's service account, else `~/.kube/config`. Never a guess. */
export async function chooseConnection(
  client: ClientSettings,
  boot: BootEnvironment,
  account: ServiceAccount,
): Promise<Connection> {
  const base = withProxy(await baseConnection(client, boot, account), boot);
  // A mistyped file name should stop the boot, not the first request.
  namedTls(client);
  return {
    ...base,
    async readCredentials(rejected, signal) {
      const { headers, tls: baseTls, expiresAt } = await base.readCredentials(rejected, signal);
      const tls = { ...baseTls, ...namedTls(client) };
      const { url, proxyUrl } = base;
      const token = client.oauthToken?.trim();
      return {
        headers: token ? { ...headers, authorization: `Bearer ${token}` } : headers,
        tls,
        expiresAt,
        proxy: proxyUrl
          ? { url: proxyUrl, agent: await proxyAgent(url, proxyUrl, tls, client.connectionTimeout) }
          : undefined,
      };
    },
  };
}

async function baseConnection(
  client: ClientSettings,
  boot: BootEnvironment,
  account: ServiceAccount,
): Promise<Connection> {
  const podUrl = podUrlOf(boot);
  const needsLogin = !client.oauthToken && !client.clientCertFile && !client.clientCertData;
  const asPod = (url: URL): Connection => ({
    url,
    origin: 'the service account',
    namespace: undefined,
    readCredentials: async () => account.credentials(needsLogin),
  });

  if (client.masterUrl) {
    const url = new URL(client.masterUrl);
    // The pod's token goes to the pod's own API server, and to no other address.
    if (isOwnServer(url, boot)) return asPod(url);
    return {
      url,
      origin: 'the client settings',
      namespace: undefined,
      readCredentials: async () => ({ headers: {}, tls: {} }),
    };
  }
  const kubeconfig = client.kubeconfig || boot.variable('KUBECONFIG');
  if (podUrl && !kubeconfig && !client.context) return asPod(podUrl);
  return kubeconfigConnection(kubeconfig ?? join(homedir(), '.kube', 'config'), client.context, needsLogin);
}

function podUrlOf(boot: BootEnvironment): URL | undefined {
  const [host = '', port = ''] = ['HOST', 'PORT'].map((part) => boot.variable(`KUBERNETES_SERVICE_${part}`));
  return boot.inPod ? new URL(`https://${hostAndPort(host, port)}`) : undefined;
}

function isOwnServer(url: URL, boot: BootEnvironment): boolean {
  if (!boot.inPod || url.protocol !== 'https:') return false;
  return url.host === podUrlOf(boot)?.host || API_SERVICE_NAME.test(url.hostname);
}

/** A pod's HTTPS_PROXY is for the way out, and its NO_PROXY often lacks the cluster IP of its own API server. */
function withProxy(connection: Connection, boot: BootEnvironment): Connection {
  if (connection.proxyUrl || isOwnServer(connection.url, boot)) return connection;
  const proxy = proxyFromVariables(connection.url, (name) => boot.variable(name));
  if (!proxy) return connection;
  return { ...connection, proxyUrl: proxy.url, origin: `${connection.origin} and the proxy in ${proxy.variable}` };
}

function namedTls(client: ClientSettings): Credentials['tls'] {
  const ca = pem(client.caCertData, client.caCertFile);
  const named = {
    ca,
    cert: pem(client.clientCertData, client.clientCertFile),
    key: pem(client.clientKeyData, client.clientKeyFile),
    // Whoever names a CA wants it checked, even if the kubeconfig skips the check.
    rejectUnauthorized: client.trustCerts || ca ? !client.trustCerts : undefined,
  };
  return Object.fromEntries(Object.entries(named).filter(([, value]) => value !== undefined));
}

function pem(data: string | undefined, file: string | undefined): string | undefined {
  if (data) return data.includes('-----BEGIN') ? data : Buffer.from(data, 'base64').toString();
  const text = file ? readText(file) : undefined;
  if (file && text === undefined) {
    throw new NestCloudError(
      'KUBERNETES_CREDENTIALS',
      `There is no file ${file}. Correct it under nest.cloud.kubernetes.client.`,
    );
  }
  return text;
}
