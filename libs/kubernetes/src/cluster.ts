import { type Log, NestCloudError, quote, withoutRepeats } from 'nest-cloud-kubernetes/core/internal';
import type { BootEnvironment } from 'nest-cloud-kubernetes/environment/internal';
import { ApiClient } from './api/api-client.js';
import { DNS_LABEL } from './api/names.js';
import type { ApiObject } from './api/resources.js';
import { chooseConnection } from './connection/choose-connection.js';
import { ServiceAccount } from './connection/service-account.js';
import { type KubernetesOptions, kubernetesSettings } from './settings.js';
import { Mirror, type Mirrored, type MirrorOptions } from './watch/mirror.js';

export const HOW_TO_SWITCH_ON = 'Outside a pod, nest.cloud.kubernetes.enabled=true switches it on.';

/** The app's one way to the API server. Opening it sends nothing. */
export class Cluster {
  readonly #api: ApiClient | undefined;
  readonly #mirrors = new Set<Mirror<never, Mirrored>>();
  readonly #log: Log;

  static async open(boot: BootEnvironment, options: KubernetesOptions | undefined, log: Log): Promise<Cluster> {
    const { enabled = boot.inPod, client } = boot.bind(kubernetesSettings, options);
    const account = new ServiceAccount(client.serviceAccountPath);
    const connection = enabled ? await chooseConnection(client, boot, account) : undefined;
    const namespace =
      client.namespace ||
      boot.variable('KUBERNETES_NAMESPACE') ||
      (enabled && boot.inPod && account.namespace) ||
      connection?.namespace ||
      'default';
    if (!DNS_LABEL.test(namespace)) {
      throw new NestCloudError(
        'CONFIG_INVALID',
        `${quote(namespace)} is not the name of a namespace. Correct KUBERNETES_NAMESPACE or the context.`,
      );
    }
    if (connection) log.log(`Using ${connection.url.origin} through ${connection.origin}, in namespace ${namespace}`);
    const ownAccount = enabled && boot.inPod ? account : undefined;
    return new Cluster(namespace, ownAccount, connection && new ApiClient(connection, client), log, options?.leader);
  }

  constructor(
    readonly namespace: string,
    /** Present in a pod, unless Kubernetes is switched off. */
    readonly account: ServiceAccount | undefined,
    api: ApiClient | undefined,
    log: Log,
    /** What the connection's options say to `LeaderModule`. */
    readonly leaderOptions?: KubernetesOptions['leader'],
  ) {
    this.#api = api;
    this.#log = withoutRepeats(log);
  }

  get enabled(): boolean {
    return this.#api !== undefined;
  }

  /** Throws `KUBERNETES_OFF` unless `enabled`. */
  get api(): ApiClient {
    if (!this.#api) throw new NestCloudError('KUBERNETES_OFF', `Kubernetes is switched off. ${HOW_TO_SWITCH_ON}`);
    return this.#api;
  }

  /** The open mirrors, for health and metrics. */
  get mirrors(): readonly Pick<Mirror<never, Mirrored>, 'selection' | 'error' | 'lastContact'>[] {
    return [...this.#mirrors];
  }

  /** Starts to follow a selection, until the mirror or the cluster is closed. */
  mirror<Raw extends ApiObject, T extends Mirrored>(options: MirrorOptions<Raw, T>): Mirror<Raw, T> {
    const mirror = new Mirror(this.api, options, this.#log);
    this.#mirrors.add(mirror);
    void mirror.ended.then(() => this.#mirrors.delete(mirror));
    return mirror;
  }

  async close(): Promise<void> {
    for (const mirror of this.#mirrors) mirror.close();
    this.#api?.close();
    await Promise.all(Array.from(this.#mirrors, (mirror) => mirror.ended));
  }
}
