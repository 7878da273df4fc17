import { parseArgs } from 'node:util';
import { NestCloudError, quote } from 'nest-cloud-kubernetes/core/internal';
import { DNS_LABEL, DNS_SUBDOMAIN } from 'nest-cloud-kubernetes/kubernetes/internal';

export const USAGE = `Usage: nest-cloud-kubernetes COMMAND [OPTIONS] [--some.setting=value ...]

Commands:
  rbac     Print the ServiceAccount, the least Roles and their bindings for an app.
  doctor   Check the connection, permissions, sources and services, and say what to fix.
  check    Check rendered manifests against the app's schemas and needs, with no cluster.
  client   Write a @ServiceClient class from an OpenAPI document: client FILE --service NAME.

rbac and doctor read the app's settings as a pod would: files, variables and --key=value.

Options:
  --app FILE[#EXPORT]      The compiled root module, such as dist/app.module.js. It tells which
                           modules the app imports, and their options. The app is not started.
  --modules LIST           Without --app, those it imports: config, discovery, health, leader.
  --dir FOLDER             The app's working folder. The default is this one.
  --local                  Read the settings as on this machine, without the kubernetes profile.
  -n, --namespace NAME     The namespace of the app's pods.
  --service-account NAME   Their account. For rbac, the default is the application's name.
                           doctor checks its permissions instead of your own.
  --json                   For doctor and check: print the findings as JSON.
  -h, --help

Options of doctor:
  --context NAME           The kubeconfig context. Outside a pod, no cluster is asked without it
                           or --nest.cloud.kubernetes.enabled=true.
  --service NAME[:PORT]    A service that the app calls. May be repeated.

Options of check:
  -f, --file FILE          Rendered manifests. May be repeated. The default is standard input.
  --workload NAME[/CONTAINER]
                           A workload that runs the app. May be repeated. The default is those
                           that are named after it, or else all.
  --env NAME=VALUE         A variable that the image sets. May be repeated.
  --workdir FOLDER         The image's working folder. The default is /app.

Options of client, which takes none of the above:
  --service NAME           The service that the client calls.
  -o, --out FILE           The default is src/NAME.client.ts.
  --name CLASS             The default is like CatalogClient.
  --check                  Write nothing, and exit with 1 if the file is stale.
`;

/** What a command prints, and its exit code. */
export interface Outcome {
  readonly text: string;
  readonly exitCode: number;
}

const MODULE_NAMES = ['config', 'discovery', 'health', 'leader'] as const;
export type ModuleName = (typeof MODULE_NAMES)[number];

export interface Command {
  readonly name: 'rbac' | 'doctor' | 'check';
  readonly app: string | undefined;
  readonly modules: readonly ModuleName[] | undefined;
  readonly dir: string;
  readonly local: boolean;
  readonly namespace: string | undefined;
  readonly serviceAccount: string | undefined;
  readonly context: string | undefined;
  readonly services: readonly string[];
  readonly json: boolean;
  readonly files: readonly string[];
  readonly workloads: readonly string[];
  /** The workloads that a `check` leaves to another process. */
  readonly only: readonly string[] | undefined;
  /** The image's. */
  readonly variables: ReadonlyMap<string, string>;
  readonly workingDir: string;
  /** The `--key=value` arguments that are the app's. */
  readonly settings: readonly string[];
}

const OPTIONS = {
  app: { type: 'string' },
  modules: { type: 'string' },
  dir: { type: 'string' },
  local: { type: 'boolean' },
  namespace: { type: 'string', short: 'n' },
  'service-account': { type: 'string' },
  context: { type: 'string' },
  service: { type: 'string', multiple: true },
  json: { type: 'boolean' },
  file: { type: 'string', short: 'f', multiple: true },
  workload: { type: 'string', multiple: true },
  only: { type: 'string' },
  env: { type: 'string', multiple: true },
  workdir: { type: 'string' },
  help: { type: 'boolean', short: 'h' },
} as const;

// No option of ours has a dot, so a mistyped one is refused instead of being taken for a setting.
const SETTING = /^--[^=]*\.[^=]*=/;

/** Gives nothing when help is asked for. */
export function parseCommand(argv: readonly string[]): Command | undefined {
  const args = argv.filter((argument) => !SETTING.test(argument));
  const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  if (values.help) return undefined;
  const [name, ...rest] = positionals;
  if ((name !== 'rbac' && name !== 'doctor' && name !== 'check') || rest.length > 0)
    throw misuse(`Name one command.\n\n${USAGE}`);
  if (values.app !== undefined && values.modules !== undefined) throw misuse('Give --app or --modules, not both.');
  if (name !== 'doctor' && (values.context ?? values.service) !== undefined)
    throw misuse(`--context and --service belong to doctor: ${name} asks no cluster.`);
  if (name !== 'check' && (values.file ?? values.workload ?? values.env ?? values.workdir) !== undefined)
    throw misuse('--file, --workload, --env and --workdir belong to check.');
  if (name === 'check' && (values.local ?? values['service-account']) !== undefined)
    throw misuse(
      'check takes the profiles and the ServiceAccount from the manifests. Leave out --local and --service-account.',
    );
  return {
    name,
    app: values.app,
    modules: values.modules?.split(',').map(moduleName),
    dir: values.dir ?? '.',
    local: values.local ?? false,
    namespace: checked('--namespace', values.namespace, DNS_LABEL),
    serviceAccount: checked('--service-account', values['service-account'], DNS_SUBDOMAIN),
    context: checked('--context', values.context, /\S/),
    services: values.service ?? [],
    json: values.json ?? false,
    files: values.file ?? [],
    workloads: values.workload ?? [],
    only: values.only?.split(','),
    variables: new Map(values.env?.map(assignment)),
    workingDir: checked('--workdir', values.workdir, /^\//) ?? '/app',
    settings: argv.filter((argument) => SETTING.test(argument)),
  };
}

export function misuse(message: string): NestCloudError {
  return new NestCloudError('INVALID_ARGUMENT', message);
}

function assignment(text: string): [string, string] {
  const [, name, value = ''] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (name === undefined) throw misuse('--env takes NAME=VALUE.');
  return [name, value];
}

function moduleName(text: string): ModuleName {
  const name = MODULE_NAMES.find((known) => known === text.trim());
  if (!name) throw misuse(`--modules takes ${MODULE_NAMES.join(', ')}, and not ${quote(text)}. No other needs RBAC.`);
  return name;
}

function checked(option: string, name: string | undefined, pattern: RegExp): string | undefined {
  if (name === undefined || pattern.test(name)) return name;
  throw misuse(`${quote(name)} is no valid name for ${option}.`);
}
