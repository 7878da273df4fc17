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

const names = v.array(v.string());
const visibility = v.picklist(['never', 'when-authorized', 'always']);
const basePath = v.pipe(
  v.string(),
  v.regex(/^(\/[\w~-][\w.~-]*)*\/?$/, 'must be a path such as /actuator'),
  v.transform((path) => path.replace(/\/$/, '')),
);

const healthGroup = v.object({
  include: setting(names, [], 'The indicators in the group; `*` is all. A probe always holds its own state too.'),
  exclude: setting(names, [], 'Indicators to leave out of the group.'),
  showDetails: optional(visibility, 'As `management.endpoint.health.show-details`, for this group.'),
  showComponents: optional(visibility, 'As `management.endpoint.health.show-components`, for this group.'),
});

const switchedOn = (
  what: string,
): ReturnType<typeof group<{ enabled: v.OptionalSchema<v.GenericSchema<boolean>, boolean> }>> =>
  group({ enabled: setting(v.boolean(), true, `Whether to show ${what}.`) });

const USE_PROM_CLIENT = 'set up prom-client in code instead.';

export const managementSettings = defineSettings(
  'management',
  v.object({
    server: group({
      port: optional(
        integer(-1, 65_535),
        "A port of its own for the endpoints: 0 picks a free one, and -1 leaves only the probes. Unset, the app's port.",
      ),
      address: optional(v.string(), 'The address that the management port binds. Unset, all.'),
      basePath: setting(basePath, '', 'Goes before every path on the management port.'),
    }),
    endpoints: group({
      web: group({
        basePath: setting(basePath, '/', 'Goes before every endpoint, on both ports. Spring uses `/actuator`.'),
        exposure: group({
          include: setting(
            names,
            ['health', 'info'],
            'Of `health`, `info`, `env`, `services`, `refresh`, `metrics` and `dashboard`. `*` is all, on a management port only.',
          ),
          exclude: setting(names, [], 'Endpoints to leave out. The probes cannot be.'),
        }),
      }),
    }),
    endpoint: group({
      health: group({
        showDetails: optional(
          visibility,
          "Where indicators' details show. Unset or `when-authorized`: on the management port.",
        ),
        showComponents: optional(
          visibility,
          "Where indicators' names and statuses show. Unset, as `show-details` if that is set, else everywhere.",
        ),
        timeout: setting(positiveDuration, '2s', 'How long an indicator may take before it counts as down.'),
        group: setting(v.record(v.string(), healthGroup), {}, 'Groups by name, each served at `/health/NAME`.'),
        validateGroupMembership: setting(
          v.boolean(),
          true,
          'Whether a group that names an unknown indicator stops the boot.',
        ),
        probes: group({
          addAdditionalPaths: setting(
            v.boolean(),
            false,
            "Whether `/livez` and `/readyz` answer on the app's port too.",
          ),
        }),
        grpc: group({
          enabled: setting(v.boolean(), false, "Whether the app's gRPC servers also serve `grpc.health.v1.Health`."),
        }),
      }),
      env: group({
        showValues: setting(
          visibility,
          'never',
          "Where `env` and the dashboard show values; `when-authorized` is the management port. A Secret's never show.",
        ),
      }),
    }),
    health: group({
      kubernetes: switchedOn('the `kubernetes` indicator'),
      discovery: switchedOn('the `discovery` indicator'),
      config: switchedOn('the `config` indicator'),
    }),
    info: group({ kubernetes: switchedOn('the pod in `/info`') }),
  }),
  {
    ignored: {
      'endpoint.health.probes.enabled': 'the probes are always on.',
      'endpoint.health.status': 'an indicator that is down always gives 503.',
      'endpoint.health.roles': "details are kept to the management port, and the app's guards protect its own.",
      'health.livenessstate': 'the probes are always on.',
      'health.readinessstate': 'the probes are always on.',
      'server.ssl': 'the management port speaks plain HTTP.',
      'endpoints.jmx': 'there is no JMX.',
      metrics: USE_PROM_CLIENT,
      prometheus: USE_PROM_CLIENT,
      tracing: "register OpenTelemetry's SDK in code instead.",
    },
  },
);

export type ManagementOptions = OptionsOf<typeof managementSettings>;
export type ManagementSettings = ValueOf<typeof managementSettings>;
export type HealthSettings = ManagementSettings['endpoint']['health'];
export type Visibility = v.InferOutput<typeof visibility>;
