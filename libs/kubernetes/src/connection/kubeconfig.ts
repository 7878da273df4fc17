import { existsSync, readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { basename, delimiter, dirname, resolve } from 'node:path';
import type { Cluster, KubeConfig, User } from '@kubernetes/client-node';
import { NestCloudError, quote } from 'nest-cloud-kubernetes/core/internal';
import type { Connection, Credentials } from './connection.js';
import { libraryConfig } from './library-config.js';
import { type ExecConfig, LoginPlugin, noCredentials } from './login-plugin.js';
import { isProxyUrl } from './proxy-variables.js';
import { impersonationHeaders, type WrittenUser, writtenUser } from './written-user.js';

interface WholeUser extends User {
  readonly impersonation: Credentials['headers'];
}

/** The connection of a kubeconfig's context. Only here and for the typed APIs is the 75 MB client library loaded. */
export async function kubeconfigConnection(
  paths: string,
  context: string | undefined,
  needsLogin: boolean,
): Promise<Connection> {
  let config = await load(paths, context);
  const name = config.getCurrentContext();
  const plugin = new LoginPlugin();
  return {
    url: new URL(config.getCurrentCluster()?.server ?? ''),
    origin: `the kubeconfig context ${quote(name)}`,
    namespace: config.getContextObject(name)?.namespace,
    proxyUrl: config.getCurrentCluster()?.proxyUrl,
    async readCredentials(rejected, signal) {
      // By name, since the file's current context may be another cluster by now.
      if (rejected) config = await load(paths, name);
      const written = await credentialsOf(config);
      const exec = config.getCurrentUser()?.exec as ExecConfig | undefined;
      if (!exec || !needsLogin || written.headers.authorization) return written;
      const { headers, tls, expiresAt } = await plugin.login(exec, clusterInfo(config, written), rejected, signal);
      return { headers: { ...written.headers, ...headers }, tls: { ...written.tls, ...tls }, expiresAt };
    },
  };
}

/** As kubectl merges them: absent files are skipped, and the first to set something wins. */
async function load(paths: string, context: string | undefined): Promise<KubeConfig> {
  const { KubeConfig, loadYaml } = await import('@kubernetes/client-node');
  const files = paths.split(delimiter).filter((path) => existsSync(path));
  if (files.length === 0) throw badKubeconfig(`there is no kubeconfig at ${paths}`);
  const parts = files.map((file) => {
    const part = new KubeConfig();
    try {
      part.loadFromFile(file, { onInvalidEntry: 'filter' });
      const parsed = loadYaml<unknown>(readFileSync(file, 'utf8'));
      part.users = part.users.map((user): WholeUser => {
        const written = writtenUser(parsed, user.name);
        const found = withTokenFile(withPluginPath(user, dirname(file)), written, dirname(file));
        return { ...found, impersonateUser: undefined, impersonation: impersonationHeaders(written) };
      });
    } catch (error) {
      // The parser's message quotes lines of the file, which may hold a token.
      throw badKubeconfig(
        `${file} is not a readable kubeconfig (${(error as NodeJS.ErrnoException).code ?? 'bad syntax'})`,
      );
    }
    return part;
  });
  const config = new KubeConfig();
  config.loadFromOptions({
    clusters: parts.flatMap((part) => part.clusters),
    users: parts.flatMap((part) => part.users),
    contexts: parts.flatMap((part) => part.contexts),
    currentContext: context || parts.find((part) => part.currentContext)?.currentContext || '',
  });
  const { server = '', proxyUrl } = config.getCurrentCluster() ?? {};
  // Not quoted, since it may hold a password.
  if (proxyUrl && !isProxyUrl(proxyUrl)) {
    throw badKubeconfig(`the proxy-url in ${paths} is no http, https or socks5 URL`);
  }
  if (URL.canParse(server)) return config;
  const known = config.contexts.map(({ name }) => quote(name)).join(', ') || 'none';
  throw badKubeconfig(
    `the context ${quote(config.currentContext)} of ${paths} names no cluster (contexts there: ${known})`,
  );
}

/** The library skips kubectl's `tokenFile`, but follows such a file for an auth provider. */
function withTokenFile(user: User, { tokenFile: file }: WrittenUser, folder: string): User {
  if (!file) return user;
  return {
    ...user,
    token: undefined,
    authProvider: { name: 'tokenFile', config: { tokenFile: resolve(folder, file) } },
  };
}

/** As for kubectl, a command with a slash in it is found from the file's folder, and any other on the PATH. */
function withPluginPath(user: User, folder: string): User {
  const exec = user.exec as ExecConfig | undefined;
  if (!exec?.command || basename(exec.command) === exec.command) return user;
  return { ...user, exec: { ...exec, command: resolve(folder, exec.command) } };
}

/** What the file itself gives. The library would run a plugin with no way to end it, so it is not shown one. */
async function credentialsOf(config: KubeConfig): Promise<Credentials> {
  const options: RequestOptions = {};
  // Without a user, the library would leave out the cluster's CA too.
  const user = { ...config.getCurrentUser(), exec: undefined };
  const own = await libraryConfig({ ...clusterOf(config), proxyUrl: undefined }, user);
  await own.applyToHTTPSOptions(options).catch((error: Error) => {
    // A syntax error would quote an auth provider's answer.
    throw noCredentials(error.name === 'SyntaxError' ? 'its auth provider gave no JSON' : quote(error.message.trim()));
  });
  const { ca, cert, key, servername, rejectUnauthorized, auth } = options;
  const headers = Object.fromEntries(
    Object.entries(options.headers ?? {}).map(([name, value]) => [name.toLowerCase(), String(value).trim()]),
  );
  if (auth) headers.authorization ??= `Basic ${Buffer.from(auth).toString('base64')}`;
  const { impersonation } = (config.getCurrentUser() ?? {}) as Partial<WholeUser>;
  return { headers: { ...headers, ...impersonation }, tls: { ca, cert, key, servername, rejectUnauthorized } };
}

/** For a plugin with `provideClusterInfo`. */
function clusterInfo(config: KubeConfig, { tls }: Credentials): object {
  const { server, tlsServerName, skipTLSVerify, proxyUrl } = clusterOf(config);
  return {
    server,
    'tls-server-name': tlsServerName,
    'insecure-skip-tls-verify': skipTLSVerify,
    'certificate-authority-data': (tls.ca as Buffer | undefined)?.toString('base64'),
    'proxy-url': proxyUrl,
  };
}

/** `load` has seen to it that there is one. */
function clusterOf(config: KubeConfig): Cluster {
  return config.getCurrentCluster() as Cluster;
}

function badKubeconfig(problem: string): NestCloudError {
  return new NestCloudError(
    'KUBERNETES_NO_CONNECTION',
    `Kubernetes is switched on, but ${problem}. Set KUBECONFIG, nest.cloud.kubernetes.client.context or client.master-url.`,
  );
}
