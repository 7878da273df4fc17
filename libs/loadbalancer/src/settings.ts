import { createSecureContext } from 'node:tls';
import {
  defineSettings,
  group,
  integer,
  optional,
  type OptionsOf,
  positiveDuration,
  setting,
  type ValueOf,
} from 'nest-cloud-kubernetes/environment/internal';
import * as v from 'valibot';
import { type CustomStrategy, STRATEGY_NAMES } from './strategies/strategy.js';

const percent = v.pipe(v.number(), v.minValue(0), v.maxValue(100));
const headerName = v.pipe(v.string(), v.regex(/^[\w!#$%&'*+.^`|~-]+$/, 'must be a header name'));
const passableHeader = v.pipe(
  headerName,
  v.toLowerCase(),
  v.check(
    (name) => !/^(host|content-.*|connection|keep-alive|transfer-encoding|te|trailer|upgrade|expect)$/.test(name),
    "describes one request's own connection or body, and cannot be passed on",
  ),
);
const labels = v.record(v.string(), v.string());
const strategy = v.union(
  [v.picklist(STRATEGY_NAMES), v.custom<CustomStrategy>((value) => typeof value === 'function')],
  `must be one of ${STRATEGY_NAMES.join(', ')}, or a function`,
);

const route = v.pipe(
  v.object({
    metadata: v.pipe(labels, v.description('The instances that this route leads to.')),
    header: optional(headerName, 'Calls with this header take the route.'),
    value: optional(v.string(), 'The value that the header must have. Unset, any.'),
    percent: optional(percent, 'The share of the other calls that take the route.'),
  }),
  v.check((entry) => entry.header !== undefined || entry.percent !== undefined, 'needs a header or a percent'),
);

const tls = v.pipe(
  v.object({
    ca: optional(
      v.pipe(v.string(), v.includes('-----BEGIN', 'must be PEM text')),
      "Replaces Node's authorities (PEM).",
    ),
    cert: optional(v.string(), 'A client certificate (PEM).'),
    key: optional(v.string(), "The client certificate's key (PEM)."),
    servername: optional(v.string(), "The name that certificates must have. Unset, the service's, as it is called."),
  }),
  v.check((given) => isUsableIdentity(given.cert, given.key), 'needs a cert and its key together, both as PEM text'),
);

function isUsableIdentity(cert: string | undefined, key: string | undefined): boolean {
  if (cert === undefined || key === undefined) return cert === key;
  try {
    createSecureContext({ cert, key });
    return true;
  } catch {
    return false;
  }
}

/** The settings that come in groups. A service's own group is laid over the general one key by key. */
export const policyGroups = {
  zonePreference: group({
    enabled: setting(v.boolean(), false, "Prefers instances in the caller's zone."),
    maxInFlight: setting(integer(1), 10, 'A call spills over when the near instance chosen has this many in flight.'),
  }),
  timeouts: group({
    connect: setting(positiveDuration, '10s', 'The limit for opening a connection, TLS included.'),
    headers: optional(
      positiveDuration,
      'After this, a call that can be repeated also goes to another pod, with no other evidence.',
    ),
    overall: setting(positiveDuration, '30s', 'The limit for a call with all its attempts, streamed bodies apart.'),
    idle: setting(positiveDuration, '60s', 'How long a streamed body may stand still.'),
    keepAlive: optional(
      positiveDuration,
      "The longest that an idle connection is kept. Unset, what the server's Keep-Alive header allows, else 4 s.",
    ),
  }),
  // The budget is that of tower and Finagle.
  retry: group({
    enabled: setting(v.boolean(), true, 'Whether failed attempts are repeated where that is safe.'),
    maxRetriesOnNextServiceInstance: setting(integer(0, 20), 2, 'Further attempts after the first.'),
    retryableStatusCodes: setting(v.array(integer(400, 599)), [502, 503, 504], 'Answers that are tried elsewhere.'),
    budgetPercent: setting(percent, 20, 'Retries allowed, as a share of the calls of the last 10 seconds.'),
    budgetPerSecond: setting(integer(0), 10, 'Retries allowed on top of that share, averaged over 10 seconds.'),
  }),
  backup: group({
    enabled: setting(
      v.boolean(),
      true,
      'Whether a GET, HEAD or OPTIONS that waits for a stalled pod goes to another at once.',
    ),
    budgetPercent: setting(
      percent,
      5,
      'Backups allowed, as a share of the calls of the last 10 seconds, plus one a second.',
    ),
  }),
  stallDetection: group({
    enabled: setting(
      v.boolean(),
      true,
      'Whether a pod that keeps a call waiting is checked with an empty TCP connection.',
    ),
  }),
  overload: group({
    enabled: setting(v.boolean(), true, 'Whether calls are limited while they are running out of time.'),
  }),
  // Five in a row is Envoy's trigger; the durations are linkerd's.
  ejection: group({
    enabled: setting(v.boolean(), true, 'Whether failing instances are set aside.'),
    consecutiveFailures: setting(integer(1), 5, 'Failures in a row that eject an instance, if the others are well.'),
    duration: setting(positiveDuration, '1s', 'The longest wait for the first probe. It doubles with each failed one.'),
    maxDuration: setting(positiveDuration, '60s', 'Where the doubling stops.'),
    maxPercent: setting(percent, 50, 'The share of the instances that may be ejected. The last one never is.'),
  }),
  // The count is Hystrix's. Its 50% is for one command, where this breaker covers a whole service.
  circuitBreaker: group({
    enabled: setting(v.boolean(), true, 'Whether calls to a service that is out of reach are refused for a while.'),
    countAllFailures: setting(v.boolean(), false, 'Also counts 5xx, timeouts and broken connections, of any route.'),
    failureRateThreshold: setting(v.pipe(percent, v.minValue(1)), 100, 'The percentage of failed calls that opens it.'),
    minimumCalls: setting(integer(1), 20, 'The calls in the last 10 seconds below which it stays closed.'),
    openDuration: optional(
      positiveDuration,
      'The time between trial calls. Unset, a twentieth of the outage up to 5 s; with count-all-failures, 5 s.',
    ),
  }),
  tls: v.optional(tls, {}),
};

const policy = v.object({
  strategy: setting(strategy, 'latency', `How an instance is chosen: ${STRATEGY_NAMES.join(', ')}, or a function.`),
  weightKey: setting(v.string(), 'weight', "For `weighted`: the metadata that holds an instance's weight."),
  hashHeader: optional(headerName, 'For `consistent-hash`: the header that holds the key. Unset, the path is the key.'),
  metadata: optional(labels, 'Only instances with all this metadata are called.'),
  routes: optional(v.array(route), 'Sends some calls to instances with certain metadata, such as canaries.'),
  hintHeaderName: setting(headerName, 'X-SC-LB-Hint', 'A header that asks for instances with that `hint` metadata.'),
  hint: optional(labels, 'The hint of calls without that header, by service or as `default`.'),
  zone: optional(v.string(), "The caller's zone. Unset, the one that discovery finds."),
  topologyHints: setting(v.boolean(), true, "Follows the Service's topology hints, as kube-proxy does."),
  sessionAffinity: setting(v.boolean(), true, "Follows the Service's `sessionAffinity: ClientIP`."),
  maxConcurrentCalls: optional(integer(1), 'Calls beyond this many in flight are refused at once.'),
  propagateHeaders: optional(
    v.array(passableHeader),
    'Headers of the request being served that its calls pass on. Never to an outside host.',
  ),
  ...policyGroups,
});

/** All that governs the calls to one service. Durations are in milliseconds. */
export type Policy = v.InferOutput<typeof policy>;

/** The same keys without their defaults, so that what a service leaves out comes from the general settings. */
function withoutDefaults(entries: v.ObjectEntries): v.ObjectEntries {
  const stripped = Object.entries(entries).map(([key, entry]) => {
    const schema = (entry as v.OptionalSchema<v.GenericSchema, unknown>).wrapped;
    const isPlainGroup = key in policyGroups && schema !== tls;
    return [key, v.optional(isPlainGroup ? v.object(withoutDefaults((schema as typeof policy).entries)) : schema)];
  });
  return Object.fromEntries(stripped) as v.ObjectEntries;
}

const overrides = v.object(withoutDefaults(policy.entries)) as v.GenericSchema<
  v.InferInput<typeof policy>,
  Partial<Policy>
>;

const PUSHED = 'changes of instances are pushed, so nothing is cached or polled.';
const SAFE_RETRIES = 'a call that may have arrived is repeated only if it is idempotent.';

export const loadBalancerSettings = defineSettings(
  'nest.cloud.loadbalancer',
  v.object({
    ...policy.entries,
    clients: optional(v.record(v.string(), overrides), 'Any of the settings above, for one service.'),
  }),
  {
    ignored: {
      cache: PUSHED,
      'service-discovery': PUSHED,
      'health-check': 'readiness probes and ejection keep bad instances out.',
      configurations: 'set strategy, zone-preference.enabled and routes, which combine.',
      'sticky-session': 'use the strategy consistent-hash with hash-header.',
      subset: 'connections are opened only when they are needed.',
      'x-forwarded': 'name such headers in propagate-headers, or add them in an interceptor.',
      'retry.retry-on-all-operations': SAFE_RETRIES,
      'retry.retry-on-all-exceptions': SAFE_RETRIES,
      'retry.retryable-exceptions': SAFE_RETRIES,
      'retry.max-retries-on-same-service-instance': 'retries go to another instance.',
      'retry.avoid-previous-instance': 'retries always do.',
      'retry.backoff': 'a retry goes to another instance at once, within a budget.',
    },
  },
);

export type LoadBalancerOptions = OptionsOf<typeof loadBalancerSettings>;
export type LoadBalancerSettings = ValueOf<typeof loadBalancerSettings>;
