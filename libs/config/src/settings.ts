import {
  type BootEnvironment,
  defineSettings,
  duration,
  optional,
  type OptionsOf,
  positiveDuration,
  setting,
  type ValueOf,
} from 'nest-cloud-kubernetes/environment/internal';
import { labelSet, namespaceName, objectName } from 'nest-cloud-kubernetes/kubernetes/internal';
import * as v from 'valibot';

const selector = v.pipe(
  labelSet,
  v.minEntries(1, 'must hold at least one label: an empty selector would read every object'),
);

const sourceDetails = v.object({
  name: optional(objectName, "The object's name. Without it and `labels`, the top-level `name`."),
  namespace: optional(namespaceName, 'Its namespace. Unset, the top-level one.'),
  labels: optional(selector, 'Reads every object that has all these labels, in the order of their names.'),
  prefix: optional(v.string(), 'Goes in front of each key, with a dot.'),
  explicitPrefix: optional(v.string(), "Spring's name for `prefix`."),
  useNameAsPrefix: optional(v.boolean(), "Uses the object's name as the prefix."),
  includeProfileSpecificSources: optional(v.boolean(), 'Reads `NAME-PROFILE` too.'),
  optional: setting(v.boolean(), false, 'Whether it may be absent.'),
});

const mountDetails = v.object({
  path: v.pipe(v.string(), v.nonEmpty(), v.description('A file or a folder.')),
  prefix: optional(v.string(), 'Goes in front of each key, with a dot.'),
  optional: setting(v.boolean(), false, 'Whether it may be absent.'),
  secret: optional(
    v.boolean(),
    'True makes its values literal, and false lets them be shown. Unset, they are masked but not literal.',
  ),
});

/** An entry may be given by its one essential member. */
function orShort<S extends v.GenericSchema<object, object>>(
  member: string,
  details: S,
): v.GenericSchema<string | v.InferInput<S>, v.InferOutput<S>> {
  const expand = (entry: unknown): unknown => (typeof entry === 'string' ? { [member]: entry } : entry);
  const short = v.pipe(v.union([v.string(), details, v.unknown()]), v.transform(expand), v.unknown(), details);
  return short as v.GenericSchema<string | v.InferInput<S>, v.InferOutput<S>>;
}

function sourcesOf(kind: string) {
  return {
    enabled: setting(v.boolean(), true, `Whether to read ${kind}s at all.`),
    enableApi: setting(
      v.boolean(),
      true,
      `Whether to read ${kind}s from the API server. If not, only \`paths\` count.`,
    ),
    name: optional(objectName, `The ${kind} to read, where there are no \`sources\`.`),
    namespace: optional(namespaceName, "Where to read. Unset, the app's namespace."),
    labels: optional(selector, `Reads every ${kind} that has all these labels, where there are no \`sources\`.`),
    sources: setting(v.array(orShort('name', sourceDetails)), [], 'Names or entries. A later one wins.'),
    paths: setting(
      v.array(orShort('path', mountDetails)),
      [],
      'Mounted files and folders, as paths or entries. A later one wins.',
    ),
    useNameAsPrefix: setting(v.boolean(), false, 'The default for each of `sources`.'),
    includeProfileSpecificSources: setting(v.boolean(), true, 'The default for each of `sources`.'),
  };
}

const ignored = {
  'fail-fast': 'a named source that cannot be read always stops the boot, unless it is absent and `optional`.',
  retry: 'passing errors are retried until nest.cloud.kubernetes.config.timeout.',
  'read-type': 'each source is read by its name or its labels.',
};

export const configMapSettings = defineSettings(
  'nest.cloud.kubernetes.config',
  v.object({
    ...sourcesOf('ConfigMap'),
    timeout: setting(positiveDuration, '20s', 'How long the boot retries passing API errors, for Secrets too.'),
  }),
  { ignored },
);

export const secretSettings = defineSettings('nest.cloud.kubernetes.secrets', v.object(sourcesOf('Secret')), {
  ignored,
});

const WATCHED_BY_NAME = 'exactly the sources are watched.';

export const reloadSettings = defineSettings(
  'nest.cloud.kubernetes.reload',
  v.object({
    enabled: setting(v.boolean(), true, 'Whether edits are followed.'),
    mode: setting(v.picklist(['event', 'polling']), 'event', 'By watch, or by a list each `period`.'),
    period: setting(
      positiveDuration,
      '15s',
      'How often to poll. Files are polled in both modes, in case an event is missed.',
    ),
    debounce: setting(duration, '100ms', 'Edits closer together than this make one swap.'),
    strategy: setting(
      v.picklist(['refresh', 'shutdown', 'restart_context']),
      'refresh',
      'Swap the values, or stop gracefully to be restarted. `restart_context` stops too.',
    ),
    maxWaitForRestart: setting(duration, '5m', 'Each replica stops at a random moment within this window.'),
    monitoringConfigMaps: setting(v.boolean(), true, 'Whether edits of ConfigMaps are followed.'),
    monitoringSecrets: setting(v.boolean(), true, 'Whether edits of Secrets are followed.'),
  }),
  {
    ignored: {
      namespaces: WATCHED_BY_NAME,
      'config-maps-labels': WATCHED_BY_NAME,
      'secrets-labels': WATCHED_BY_NAME,
      'enable-reload-filtering': WATCHED_BY_NAME,
    },
  },
);

export type SourceOptions = string | v.InferInput<typeof sourceDetails>;
export type MountOptions = string | v.InferInput<typeof mountDetails>;
export type ReloadOptions = OptionsOf<typeof reloadSettings>;
export type SourceSettings = ValueOf<typeof secretSettings>;
export type ReloadSettings = ValueOf<typeof reloadSettings>;

export interface ConfigSourceOptions extends OptionsOf<typeof configMapSettings> {
  /** The Secrets to read. None is read unless it is named or labelled. */
  readonly secrets?: SourceOptions[];
  readonly reload?: boolean | ReloadOptions;
}

export interface ConfigSettings {
  readonly configMaps: ValueOf<typeof configMapSettings>;
  readonly secrets: SourceSettings;
  readonly reload: ReloadSettings;
}

/** From the first stage alone: what the cluster holds cannot choose what is read from it. */
export function bindConfigSettings(
  boot: BootEnvironment,
  { secrets, reload, ...own }: ConfigSourceOptions = {},
): ConfigSettings {
  // In Spring's keys `name` is only a default for `sources`. Whoever writes both in code wants both read.
  const sources = own.name && own.sources?.length ? [{ name: own.name }, ...own.sources] : own.sources;
  return {
    configMaps: boot.bind(configMapSettings, { ...own, sources }),
    secrets: boot.bind(secretSettings, { sources: secrets, namespace: own.namespace }),
    reload: boot.bind(reloadSettings, typeof reload === 'boolean' ? { enabled: reload } : reload),
  };
}
