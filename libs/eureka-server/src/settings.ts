import {
  defineSettings,
  duration,
  group,
  integer,
  optional,
  type OptionsOf,
  positiveDuration,
  setting,
  size,
  type ValueOf,
} from 'nest-cloud-kubernetes/environment/internal';
import { type EurekaOptions, ignoredBecause } from 'nest-cloud-kubernetes/eureka/internal';
import * as v from 'valibot';

export const eurekaServerSettings = defineSettings(
  'eureka.server',
  v.object({
    security: group({
      username: optional(v.string(), 'The user for Basic auth. Unset, `nest.security.user.name`.'),
      password: optional(v.string(), 'The password for Basic auth. Unset, `nest.security.user.password`.'),
      open: setting(v.boolean(), false, 'Without credentials, admits every caller instead of loopback alone.'),
    }),
    enableSelfPreservation: setting(v.boolean(), true, 'Whether a mass loss of heartbeats suspends eviction.'),
    renewalPercentThreshold: setting(
      v.pipe(v.number(), v.minValue(0), v.maxValue(1)),
      0.85,
      'The share of leases that must be renewing for eviction to go on.',
    ),
    renewalThresholdUpdateIntervalMs: setting(
      positiveDuration,
      '15m',
      'How long self-preservation keeps an expired lease before it accepts the loss.',
    ),
    evictionIntervalTimerInMs: setting(positiveDuration, '1s', 'The time between looks for expired leases.'),
    disableDelta: setting(v.boolean(), false, 'Refuses deltas, so that clients fetch everything.'),
    retentionTimeInMSInDeltaQueue: setting(positiveDuration, '3m', 'How long a change stays in the delta.'),
    syncWhenTimestampDiffers: setting(v.boolean(), true, "Whether a heartbeat's dirty timestamp repairs records."),
    myUrl: optional(v.string(), "This node's URL among the peers. Unset, the node finds out by calling them."),
    registrySyncRetries: setting(integer(1), 3, 'How often to ask the peers for their registry at boot.'),
    registrySyncRetryWaitMs: setting(duration, '1s', 'The pause between those attempts.'),
    peerProbeInterval: setting(positiveDuration, '5s', 'How often an idle or failing peer is called.'),
    maxElementsInPeerReplicationPool: setting(integer(1), 100_000, 'The changes kept for a peer that is out of reach.'),
    limits: group({
      instances: setting(integer(1), 100_000, 'The most registered instances.'),
      metadata: setting(size, '32KB', "The most text in one instance's metadata, keys included."),
      body: setting(size, '256KB', "The limit for a registration's body, zipped or not."),
      batch: setting(size, '16MB', "The limit for a peer's batch, zipped or not."),
    }),
    bridge: group({
      enabled: setting(v.boolean(), false, 'Lists what `DiscoveryClient` finds in Kubernetes as applications.'),
      refreshInterval: setting(positiveDuration, '1s', 'How often to look for new Services. Pods are pushed.'),
    }),
  }),
  {
    ignored: {
      ...ignoredBecause(
        'a change shows in the next fetch.',
        'use-read-only-response-cache',
        'response-cache-update-interval-ms',
        'response-cache-auto-expiration-in-seconds',
        'initial-capacity-of-response-cache',
        'delta-retention-timer-interval-in-ms',
      ),
      ...ignoredBecause(
        'peers are those of eureka.client.service-url, called with the timeouts of eureka.client.',
        'peer-eureka-nodes-update-interval-ms',
        'peer-node-connect-timeout-ms',
        'peer-node-read-timeout-ms',
        'peer-node-total-connections',
        'peer-node-total-connections-per-host',
        'peer-node-connection-idle-timeout-seconds',
      ),
      ...ignoredBecause(
        'each peer has one queue, sent in order until it is taken.',
        'max-threads-for-peer-replication',
        'min-threads-for-peer-replication',
        'max-time-for-replication',
        'number-of-replication-retries',
        'batch-replication',
        'enable-replicated-request-compression',
      ),
      'expected-client-renewal-interval-seconds': "each lease's own interval counts.",
      'wait-time-in-ms-when-sync-empty': 'the node opens once registry-sync-retries are used up.',
    },
  },
);

export const eurekaDashboardSettings = defineSettings(
  'eureka.dashboard',
  v.object({
    enabled: setting(v.boolean(), true, 'Whether to serve the dashboard.'),
    path: setting(
      v.pipe(v.string(), v.regex(/^\/[\w./-]*$/, 'must be a plain path that starts with /')),
      '/',
      'The path of the dashboard.',
    ),
  }),
);

export type EurekaServerOptions = OptionsOf<typeof eurekaServerSettings> & {
  /** `eureka.client.*`, whose `serviceUrl` names the peers. */
  readonly client?: EurekaOptions['client'];
  /** `eureka.dashboard.*` */
  readonly dashboard?: OptionsOf<typeof eurekaDashboardSettings>;
};

export type ServerSettings = ValueOf<typeof eurekaServerSettings>;
export type DashboardSettings = ValueOf<typeof eurekaDashboardSettings>;
