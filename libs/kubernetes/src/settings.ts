import {
  defineSettings,
  group,
  optional,
  type OptionsOf,
  positiveDuration,
  setting,
  type ValueOf,
} from 'nest-cloud-kubernetes/environment/internal';
import * as v from 'valibot';
import { namespaceName } from './api/names.js';

const serverUrl = v.pipe(
  v.string(),
  v.check((url) => url === '' || (/^https?:\/\//i.test(url) && URL.canParse(url)), 'must be an http or https URL'),
);

const BY_KUBECONFIG = 'use a kubeconfig for this.';
const BY_VARIABLES = 'set HTTPS_PROXY and NO_PROXY, or proxy-url in a kubeconfig.';
const ALWAYS_RECONNECTS = 'watches always reconnect, with a back-off.';

export const kubernetesSettings = defineSettings(
  'nest.cloud.kubernetes',
  v.object({
    enabled: optional(v.boolean(), 'Whether to use Kubernetes at all. Unset, it is on in a pod and off elsewhere.'),
    client: group({
      masterUrl: optional(serverUrl, "The API server's URL. Plain http works, for `kubectl proxy`."),
      namespace: optional(
        namespaceName,
        "The app's namespace. Unset: `KUBERNETES_NAMESPACE`, the service account's, the context's, `default`.",
      ),
      kubeconfig: optional(
        v.string(),
        'Kubeconfig files, separated as in `KUBECONFIG`, which is the default; then `~/.kube/config`.',
      ),
      context: optional(v.string(), 'The kubeconfig context. Unset, the current one.'),
      oauthToken: optional(v.string(), 'A bearer token.'),
      caCertFile: optional(v.string(), "A PEM file with the API server's CA."),
      caCertData: optional(v.string(), 'The same as PEM text, or as its base64.'),
      clientCertFile: optional(v.string(), 'A PEM file with a client certificate.'),
      clientCertData: optional(v.string(), 'The same as PEM text, or as its base64.'),
      clientKeyFile: optional(v.string(), "A PEM file with the client certificate's key."),
      clientKeyData: optional(v.string(), 'The same as PEM text, or as its base64.'),
      trustCerts: setting(v.boolean(), false, "Skips the check of the API server's certificate."),
      connectionTimeout: setting(positiveDuration, '5s', 'The limit for opening a connection.'),
      requestTimeout: setting(
        positiveDuration,
        '10s',
        'How long a request may go without an answer. Open watches have their own limits.',
      ),
      loginTimeout: setting(positiveDuration, '1m', "How long a kubeconfig's plugin may run before it is killed."),
      serviceAccountPath: setting(
        v.string(),
        '/var/run/secrets/kubernetes.io/serviceaccount',
        "The folder with the pod's `token`, `ca.crt` and `namespace`.",
      ),
      userAgent: setting(
        v.pipe(v.string(), v.regex(/^[ -~]+$/, 'must be plain ASCII')),
        'nest-cloud-kubernetes',
        "What the API server's audit log shows.",
      ),
    }),
  }),
  {
    elsewhere: ['config', 'secrets', 'reload', 'discovery', 'loadbalancer', 'leader'],
    ignored: {
      'client.api-version': 'each resource is read in its stable version.',
      'client.service-account-namespace-path': 'name its folder in client.service-account-path.',
      'client.client-key-algo': 'the key itself tells.',
      'client.client-key-passphrase': 'give the key unencrypted.',
      'client.username': BY_KUBECONFIG,
      'client.password': BY_KUBECONFIG,
      'client.http-proxy': BY_VARIABLES,
      'client.https-proxy': BY_VARIABLES,
      'client.proxy-username': BY_VARIABLES,
      'client.proxy-password': BY_VARIABLES,
      'client.no-proxy': BY_VARIABLES,
      'client.watch-reconnect-interval': ALWAYS_RECONNECTS,
      'client.watch-reconnect-limit': ALWAYS_RECONNECTS,
      'client.logging-interval': 'a failure is logged once a minute.',
      'sanitize.secrets': 'values of Secrets are always masked.',
      'configuration.watcher': 'each app watches its own sources.',
      'http.discovery': 'there is no discovery server.',
    },
  },
);

export type KubernetesOptions = OptionsOf<typeof kubernetesSettings> & {
  /** Goes below `LeaderModule`'s options, since it depends on the server whether a process outside a pod may lead. */
  readonly leader?: { readonly outsidePod?: boolean };
};
export type KubernetesSettings = ValueOf<typeof kubernetesSettings>;
export type ClientSettings = KubernetesSettings['client'];
