import {
  defineSettings,
  group,
  integer,
  optional,
  type OptionsOf,
  setting,
  size,
  type ValueOf,
} from 'nest-cloud-kubernetes/environment/internal';
import * as v from 'valibot';
import { STATUSES } from './wire/instance-info.js';

const DAY_SECONDS = 86_400;
const seconds = v.pipe(v.number(), v.minValue(0.01), v.maxValue(DAY_SECONDS));
const port = integer(1, 65_535);
const list = v.union([v.string(), v.array(v.string())]);

/** The same reason for several of Spring's keys. */
export function ignoredBecause(reason: string, ...keys: string[]): Record<string, string> {
  return Object.fromEntries(keys.map((key) => [key, reason]));
}

export const eurekaClientSettings = defineSettings(
  'eureka.client',
  v.object({
    enabled: setting(v.boolean(), true, 'Whether `EurekaModule` does anything.'),
    serviceUrl: setting(
      v.objectWithRest(
        { defaultZone: optional(list, 'The servers, as a comma list of URLs. Without any, the client is idle.') },
        list,
      ),
      {},
      "The servers of each zone. A URL may hold `user:password@`. They are also a registry's peers.",
    ),
    region: setting(v.string(), 'us-east-1', 'Which entry of `availability-zones` applies.'),
    availabilityZones: setting(v.record(v.string(), list), {}, "The zones of each region, the app's own first."),
    registerWithEureka: setting(v.boolean(), true, 'Whether to register this app.'),
    shouldUnregisterOnShutdown: setting(v.boolean(), true, 'Whether to deregister at shutdown, or only turn DOWN.'),
    fetchRegistry: setting(v.boolean(), true, 'Whether to discover services through Eureka.'),
    registryFetchIntervalSeconds: setting(seconds, 30, 'The time between fetches. The drain lasts this plus 5 s.'),
    disableDelta: setting(v.boolean(), false, 'Fetches the whole registry each time.'),
    filterOnlyUpInstances: setting(v.boolean(), true, 'Off, instances that are not UP are listed too, as not ready.'),
    registryRefreshSingleVipAddress: optional(v.string(), 'Fetches only the instances of this VIP.'),
    fetchRemoteRegionsRegistry: optional(v.string(), 'Other regions to ask the server for, as a comma list.'),
    clientDataAccept: setting(v.picklist(['full', 'compact']), 'full', '`compact` fetches no metadata.'),
    gZipContent: setting(v.boolean(), true, 'Whether to ask for gzip.'),
    eurekaServerConnectTimeoutSeconds: setting(seconds, 5, 'The limit for opening a connection.'),
    eurekaServerReadTimeoutSeconds: setting(seconds, 8, 'How long a server may be silent during a call.'),
    maxResponseSize: setting(size, '256MB', 'The limit for a fetched registry, after unzipping.'),
    tls: group({
      enabled: setting(v.boolean(), true, 'Whether the stores below are used. Certificates are always checked.'),
      trustStore: optional(v.string(), "A PEM file with the servers' CAs. Unset, Node's own."),
      keyStore: optional(v.string(), 'A client certificate with its key, in one PKCS12 or PEM file.'),
      keyStorePassword: optional(v.string(), "The key store's password."),
      keyPassword: optional(v.string(), "The key's password, if the store has none."),
    }),
  }),
  {
    ignored: {
      ...ignoredBecause(
        'the status follows Availability, and a change is sent at once.',
        'healthcheck',
        'on-demand-update-status-change',
        'instance-info-replication-interval-seconds',
        'initial-instance-info-replication-interval-seconds',
      ),
      ...ignoredBecause(
        'failed calls are always repeated, with a back-off.',
        'heartbeat-executor-exponential-back-off-bound',
        'cache-refresh-executor-exponential-back-off-bound',
        'should-enforce-registration-at-init',
        'transport',
      ),
      ...ignoredBecause(
        'connections are opened as needed, straight to the servers in service-url.',
        'eureka-server-total-connections',
        'eureka-server-total-connections-per-host',
        'eureka-connection-idle-timeout-seconds',
        'use-dns-for-fetching-service-urls',
        'allow-redirects',
        'proxy-host',
        'proxy-port',
        'proxy-user-name',
        'proxy-password',
      ),
      ...ignoredBecause('the servers are read once, at boot.', 'refresh', 'eureka-service-url-poll-interval-seconds'),
      ...ignoredBecause('the file itself tells.', 'tls.key-store-type', 'tls.trust-store-type'),
      'tls.trust-store-password': 'the trust store is PEM, which has none.',
      'prefer-same-zone-eureka': 'the first of availability-zones is always tried first.',
      order: 'Eureka is asked after fixed addresses and Kubernetes.',
    },
  },
);

export const eurekaInstanceSettings = defineSettings(
  'eureka.instance',
  v.object({
    appname: optional(v.string(), 'The name to register under. Unset, `nest.application.name`.'),
    appGroupName: optional(v.string(), "The application's group."),
    instanceId: optional(v.string(), 'Unique within the application. Unset, `host:name:port`.'),
    virtualHostName: optional(v.string(), "The name that callers look up. Unset, the application's."),
    secureVirtualHostName: optional(v.string(), 'The same for TLS.'),
    hostname: optional(v.string(), "The host that callers connect to. Unset, the machine's name."),
    ipAddress: optional(v.string(), "Unset, the address that the app listens on, else the machine's first."),
    preferIpAddress: optional(
      v.boolean(),
      'Registers the address as the host. Unset, it does so without `hostname` in a pod, or when bound to one address.',
    ),
    nonSecurePort: optional(port, 'Unset, the port that the app listens on.'),
    nonSecurePortEnabled: optional(v.boolean(), 'Unset, on unless the app serves HTTPS.'),
    securePort: optional(port, 'Unset, the port that the app listens on if enabled, else 443.'),
    securePortEnabled: optional(v.boolean(), 'Unset, on if the app serves HTTPS.'),
    initialStatus: setting(v.picklist(STATUSES), 'UP', 'The status while the app is ready.'),
    leaseRenewalIntervalInSeconds: setting(seconds, 30, 'The time between heartbeats.'),
    leaseExpirationDurationInSeconds: setting(seconds, 90, 'How long the server waits for a heartbeat.'),
    metadataMap: setting(v.record(v.string(), v.string()), {}, 'The metadata, such as `zone` and `weight`.'),
    homePageUrlPath: setting(v.string(), '/', 'The path of the home page.'),
    statusPageUrlPath: optional(v.string(), "The path of the status page. Unset, `HealthModule`'s `/info`."),
    healthCheckUrlPath: optional(v.string(), "The path of the health check. Unset, `HealthModule`'s `/health`."),
    homePageUrl: optional(v.string(), 'The whole URL of the home page.'),
    statusPageUrl: optional(v.string(), 'The whole URL of the status page.'),
    healthCheckUrl: optional(v.string(), 'The whole URL of the health check.'),
    secureHealthCheckUrl: optional(v.string(), 'The same over TLS.'),
  }),
  {
    ignored: {
      ...ignoredBecause('the app registers once it is ready.', 'instance-enabled-onit', 'async-client-initialization'),
      ...ignoredBecause('the data centre is always MyOwn.', 'data-center-info', 'a-s-g-name'),
      registry: 'self-preservation counts leases, and expects no fixed number.',
    },
  },
);

export interface EurekaOptions {
  /** `eureka.client.*` */
  readonly client?: OptionsOf<typeof eurekaClientSettings>;
  /** `eureka.instance.*` */
  readonly instance?: OptionsOf<typeof eurekaInstanceSettings>;
}

export type ClientSettings = ValueOf<typeof eurekaClientSettings>;
export type InstanceSettings = ValueOf<typeof eurekaInstanceSettings>;
