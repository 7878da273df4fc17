import type { Agent } from 'node:https';
import type { Cluster, KubeConfig, User } from '@kubernetes/client-node';
import { TRUST_AS_KUBECTL } from './connection.js';

interface DispatcherOptions {
  readonly requestTls?: object;
  readonly connect?: object;
}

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
  return trustingAsKubectl(config);
}

/** The library makes an agent for each request, and gives it only the TLS options that it knows. */
function trustingAsKubectl(config: KubeConfig): KubeConfig {
  const complete = (agent: unknown): void => void Object.assign((agent as Agent).options, TRUST_AS_KUBECTL);
  const toOptions = config.applyToHTTPSOptions.bind(config);
  const toRequest = config.applySecurityAuthentication.bind(config);
  config.applyToHTTPSOptions = (options) => toOptions(options).then(() => complete(options.agent));
  // Version 2 of the library sends the typed APIs through undici, and has no agent for them.
  const version2 = config as KubeConfig & { createDispatcherOptions?(...args: unknown[]): DispatcherOptions };
  const toDispatcher = version2.createDispatcherOptions?.bind(config);
  if (toDispatcher) {
    version2.createDispatcherOptions = (...args) => {
      const options = toDispatcher(...args);
      Object.assign(options.requestTls ?? options.connect ?? {}, TRUST_AS_KUBECTL);
      return options;
    };
  } else {
    config.applySecurityAuthentication = (request) => toRequest(request).then(() => complete(request.getAgent()));
  }
  return config;
}
