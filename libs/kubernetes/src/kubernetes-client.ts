import type { RequestOptions } from 'node:https';
import type { ApiConstructor, ApiType, KubeConfig } from '@kubernetes/client-node';
import type { Cluster } from './cluster.js';
import { libraryConfig } from './connection/library-config.js';

/** `@kubernetes/client-node` on the app's own credentials. The library is loaded at the first use. */
export class KubernetesClient {
  readonly #cluster: Cluster;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  /** Whether Kubernetes is switched on. If not, the methods reject with `KUBERNETES_OFF`. */
  get enabled(): boolean {
    return this.#cluster.enabled;
  }

  get namespace(): string {
    return this.#cluster.namespace;
  }

  /** A typed API, as in `api(AppsV1Api)`. */
  async api<T extends ApiType>(type: ApiConstructor<T>): Promise<T> {
    return (await this.kubeConfig()).makeApiClient(type);
  }

  /** For the library's other parts, such as `Exec` and `Log`. It follows the token as it rotates. */
  async kubeConfig(): Promise<KubeConfig> {
    const { api, namespace } = this.#cluster;
    const { tls, proxy } = await api.credentials();
    const server = api.url.href.replace(/\/$/, '');
    const cluster = {
      server,
      skipTLSVerify: tls.rejectUnauthorized === false,
      tlsServerName: tls.servername,
      proxyUrl: proxy?.url,
    };
    const config = await libraryConfig(cluster, {}, namespace);
    config.addAuthenticator({
      isAuthProvider: () => true,
      async applyAuthentication(_user, options: RequestOptions) {
        const {
          headers: { authorization, ...headers },
          tls: { ca, cert, key },
        } = await api.credentials();
        // The library looks for this header under this spelling.
        Object.assign(options, {
          ca,
          cert,
          key,
          headers: Object.assign(headers, options.headers, authorization && { Authorization: authorization }),
        });
      },
    });
    const authenticate = config.applySecurityAuthentication.bind(config);
    config.applySecurityAuthentication = async (request) => {
      await authenticate(request);
      // The typed APIs join a list with commas, which would turn two impersonated groups into one unknown one.
      for (const [name, values] of Object.entries((await api.credentials()).headers)) {
        if (Array.isArray(values)) values.forEach((value, i) => request.setHeaderParam(spelling(name, i), value));
      }
    };
    return config;
  }
}

/** The library keeps one value for each spelling of a header's name. The bits of `variant` choose the capitals. */
function spelling(name: string, variant: number): string {
  let bit = 0;
  return name.replace(/[a-z]/g, (letter) => (Math.floor(variant / 2 ** bit++) % 2 ? letter.toUpperCase() : letter));
}
