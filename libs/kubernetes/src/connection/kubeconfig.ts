import { existsSync, readFileSync } from 'node:fs';
import type { Agent } from 'node:http';
import type { RequestOptions } from 'node:https';
import { delimiter, dirname, resolve } from 'node:path';
import type { KubeConfig, User } from '@kubernetes/client-node';
import { NestCloudError, quote } from 'nest-cloud-kubernetes/core/internal';
import type { Connection, Credentials } from './connection.js';

/** The connection of a kubeconfig's context. Only here and for the typed APIs is the 75 MB client library loaded. */
export async function kubeconfigConnection(paths: string, context: string | undefined): Promise<Connection> {
  let config = await load(paths, context);
  const name = config.getCurrentContext();
  return {
    url: new URL(config.getCurrentCluster()?.server ?? ''),
    origin: `the kubeconfig context ${quote(name)}`,
    namespace: config.getContextObject(name)?.namespace,
    async readCredentials(rejected) {
      // By name, since the file's current context may be another cluster by now.
      if (rejected) config = await load(paths, name);
      return credentialsOf(config);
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
      const written = loadYaml<WrittenUsers>(readFileSync(file, 'utf8'));
      part.users = part.users.map((user) => withTokenFile(user, written, dirname(file)));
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
    // The library refuses plain http unless it may skip a check that plain http does not have.
    clusters: parts
      .flatMap((part) => part.clusters)
      .map((c) => (c.server.startsWith('http:') ? { ...c, skipTLSVerify: true } : c)),
    users: parts.flatMap((part) => part.users).map(withExecInfo),
    contexts: parts.flatMap((part) => part.contexts),
    currentContext: context || parts.find((part) => part.currentContext)?.currentContext || '',
  });
  if (URL.canParse(config.getCurrentCluster()?.server ?? '')) return config;
  const known = config.contexts.map(({ name }) => quote(name)).join(', ') || 'none';
  throw badKubeconfig(
    `the context ${quote(config.currentContext)} of ${paths} names no cluster (contexts there: ${known})`,
  );
}

interface WrittenUsers {
  readonly users?: readonly { readonly name?: string; readonly user?: { readonly tokenFile?: string } | null }[];
}

/** The library skips kubectl's `tokenFile`, but follows such a file for an auth provider. */
function withTokenFile(user: User, { users }: WrittenUsers, folder: string): User {
  const file = users?.find(({ name }) => name === user.name)?.user?.tokenFile;
  if (!file) return user;
  return {
    ...user,
    token: undefined,
    authProvider: { name: 'tokenFile', config: { tokenFile: resolve(folder, file) } },
  };
}

/** kubectl tells a plugin which API version to answer in, and that nobody is there to ask; the library does not. */
function withExecInfo(user: User): User {
  const exec = user.exec as { apiVersion?: string; env?: object[] | null } | undefined;
  if (!exec) return user;
  const value = JSON.stringify({ apiVersion: exec.apiVersion, kind: 'ExecCredential', spec: { interactive: false } });
  return { ...user, exec: { ...exec, env: [...(exec.env ?? []), { name: 'KUBERNETES_EXEC_INFO', value }] } };
}

async function credentialsOf(config: KubeConfig): Promise<Credentials> {
  const options: RequestOptions = {};
  await config.applyToHTTPSOptions(options).catch((error: Error) => {
    // A syntax error would quote the plugin's output.
    const reason = error.name === 'SyntaxError' ? 'its plugin printed no ExecCredential' : quote(error.message.trim());
    throw new NestCloudError(
      'KUBERNETES_CREDENTIALS',
      `The kubeconfig gave no credentials: ${reason}. Log in again, as you would for kubectl.`,
    );
  });
  const { ca, cert, key, servername, rejectUnauthorized, auth, agent } = options;
  const headers = Object.fromEntries(
    Object.entries(options.headers ?? {}).map(([name, value]) => [name.toLowerCase(), String(value).trim()]),
  );
  if (auth) headers.authorization ??= `Basic ${Buffer.from(auth).toString('base64')}`;
  const proxyUrl = config.getCurrentCluster()?.proxyUrl;
  const proxy = proxyUrl ? { url: proxyUrl, agent: agent as Agent } : undefined;
  return { headers, tls: { ca, cert, key, servername, rejectUnauthorized }, proxy };
}

function badKubeconfig(problem: string): NestCloudError {
  return new NestCloudError(
    'KUBERNETES_NO_CONNECTION',
    `Kubernetes is switched on, but ${problem}. Set KUBECONFIG, nest.cloud.kubernetes.client.context or client.master-url.`,
  );
}
