import { hostAndPort, NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import type { ApiRequest } from './api/api-request.js';
import { RequestHandler } from './api/request-handler.js';
import { ClusterEditor } from './cluster-editor.js';
import { FaultPlan } from './faults/fault-plan.js';
import { Faults } from './faults/faults.js';
import { selfSignedCertificate } from './network/certificate.js';
import { Listener } from './network/listener.js';

export interface EmbeddedApiServerOptions {
  /** Where objects go that name no namespace, and where a connected app believes itself to be. */
  readonly namespace?: string;
  readonly tls?: boolean;
  /** Needs `tls`, and is on with it by default. HTTP/1.1 clients are served either way. */
  readonly http2?: boolean;
  /** With it, requests that carry any other token get 401. */
  readonly token?: string;
  readonly host?: '127.0.0.1' | '::1';
  /** The default is a free one. */
  readonly port?: number;
}

/** What `KubernetesModule.forRoot` needs to reach the server. */
export interface ConnectionOptions {
  readonly enabled: true;
  readonly client: { masterUrl: string; namespace: string; oauthToken?: string; caCertData?: string };
  /** A test is in no pod, and may lead all the same. */
  readonly leader: { readonly outsidePod: true };
}

const LOOPBACK = ['127.0.0.1', '::1'];

/** A Kubernetes API server in this process, on loopback, for tests. */
export class EmbeddedApiServer extends ClusterEditor {
  readonly faults: Faults;
  /** With `tls`, the certificate to trust, in PEM. */
  readonly ca: string | undefined;
  readonly #host: string;
  readonly #plan: FaultPlan;
  readonly #handler: RequestHandler;
  readonly #listener: Listener;

  private constructor(options: EmbeddedApiServerOptions) {
    const { namespace = 'default', tls = false, http2 = tls, token, host = '127.0.0.1', port = 0 } = options;
    if (http2 && !tls) throw new NestCloudError('INVALID_ARGUMENT', 'http2 needs tls: true, as on a real API server.');
    if (!LOOPBACK.includes(host)) throw new NestCloudError('INVALID_ARGUMENT', 'host must be 127.0.0.1 or ::1.');
    super(namespace);
    const certificate = tls ? selfSignedCertificate([...LOOPBACK, 'localhost']) : undefined;
    this.ca = certificate?.cert;
    this.#host = host;
    this.#plan = new FaultPlan(token);
    this.#handler = new RequestHandler(this.store, this.#plan, `system:serviceaccount:${namespace}:default`);
    this.#listener = new Listener({ host, port, certificate, http2 }, (exchange) => this.#handler.handle(exchange));
    this.faults = new Faults(this.#plan, this.store, this.#listener, this.#handler.watches);
  }

  static async start(options: EmbeddedApiServerOptions = {}): Promise<EmbeddedApiServer> {
    const server = new EmbeddedApiServer(options);
    await server.resume();
    return server;
  }

  get port(): number {
    return this.#listener.port;
  }

  get url(): string {
    return `${this.ca ? 'https' : 'http'}://${hostAndPort(this.#host, this.port)}`;
  }

  /** For `KubernetesModule.forRoot(api.options)`. */
  get options(): ConnectionOptions {
    const { token } = this.#plan;
    const credentials = { ...(token && { oauthToken: token }), ...(this.ca && { caCertData: this.ca }) };
    const client = { masterUrl: this.url, namespace: this.namespace, ...credentials };
    return { enabled: true, client, leader: { outsidePod: true } };
  }

  /** `options` as environment variables, for a child process or an unchanged `AppModule`. */
  get env(): Record<string, string> {
    const client = Object.entries(this.options.client);
    return {
      NEST_CLOUD_KUBERNETES_ENABLED: 'true',
      NEST_CLOUD_KUBERNETES_LEADER_OUTSIDEPOD: 'true',
      ...Object.fromEntries(client.map(([key, value]) => [`NEST_CLOUD_KUBERNETES_CLIENT_${key.toUpperCase()}`, value])),
      // A CI runner may itself be a pod, and the app under test must not take that cluster for its own.
      KUBERNETES_SERVICE_HOST: '',
      KUBERNETES_SERVICE_PORT: '',
    };
  }

  /** The latest 10,000 requests, oldest first. Set its `length` to 0 to start afresh. */
  get requests(): ApiRequest[] {
    return this.#handler.requests;
  }

  get openWatches(): number {
    return this.#handler.watches.size;
  }

  get openConnections(): number {
    return this.#listener.relays.size;
  }

  /** Sends a bookmark now to the watches that allow them. Otherwise one comes each minute, and one at the timeout. */
  sendBookmarks(): void {
    for (const watch of this.#handler.watches) watch.sendBookmark();
  }

  /** Begins an outage: connections are reset, and new ones refused. The objects stay and can be edited. */
  stop(): Promise<void> {
    this.faults.dropWatches();
    return this.#listener.close();
  }

  /** Ends an outage, on the same port. */
  resume(): Promise<void> {
    return this.#listener.open();
  }

  /** Leaves no socket or timer behind. */
  close(): Promise<void> {
    return this.stop();
  }
}
