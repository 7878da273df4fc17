import type { Log } from 'nest-cloud-kubernetes/core/internal';
import { bind } from './binding/bind.js';
import { readBoolean } from './binding/convert.js';
import { type Activation, activeDocuments, appliesOnPlatform } from './formats/documents.js';
import { activeProfiles, refuseActivationIn } from './profiles/active-profiles.js';
import type { PropertySource } from './properties/property.js';
import { RandomValues } from './properties/random-values.js';
import { redact } from './properties/redact.js';
import { type Ambient, Snapshot } from './properties/snapshot.js';
import type { Settings } from './settings/define-settings.js';
import { StrayKeyReporter } from './settings/stray-keys.js';
import { applicationJsonSources } from './sources/application-json.js';
import { argumentSource } from './sources/arguments.js';
import { copiedVariables } from './sources/copied-variables.js';
import { ownVariables } from './sources/laid-variables.js';
import { folderOnDisk, LocalFiles, type WorkingFolder } from './sources/local-files.js';
import { variableSource } from './sources/variables.js';

/** What a process is started with. */
export interface ProcessInput {
  readonly variables: ReadonlyMap<string, string>;
  readonly args: readonly string[];
  readonly folder: WorkingFolder;
}

/**
 * The first of two stages: arguments, variables and local files, read synchronously. It alone decides the profiles,
 * the connection and the sources, so no cycle can form with what is loaded from the cluster.
 */
export class BootEnvironment implements Activation {
  /** Lowest first. They stay as they are for the life of the process. */
  readonly profiles: readonly string[];
  /** Whether the process runs in a pod, whatever the settings say. */
  readonly inPod: boolean;
  /** In a pod, and not switched off. */
  readonly onKubernetes: boolean;
  readonly strayKeys: StrayKeyReporter;
  /** The variables in `process.env` that an env file has put there. */
  readonly copied: ReadonlyMap<string, string>;
  readonly #files: LocalFiles;
  readonly #otherEnvFiles: PropertySource;
  readonly #ambient: Ambient;
  readonly #overrides: readonly PropertySource[];
  readonly #snapshot: Snapshot;

  /** Without `input` it reads this process. */
  constructor(log: Log, input?: ProcessInput) {
    const variables = input?.variables ?? ownVariables();
    this.#ambient = { variables, random: new RandomValues() };
    this.#files = new LocalFiles(input?.folder ?? folderOnDisk(process.cwd()));
    const dotenv = this.#files.dotenv();
    const inDotenv = new Map(dotenv.flatMap(({ properties }) => properties.map((p) => [p.variable, p.value] as const)));
    this.copied = input ? new Map() : copiedVariables(variables, inDotenv);
    const elsewhere = new Map([...this.copied].filter(([name, value]) => inDotenv.get(name) !== value));
    this.#otherEnvFiles = { ...variableSource(elsewhere), name: 'env files' };
    this.#overrides = [
      variableSource(new Map([...variables].filter(([name]) => !this.copied.has(name)))),
      ...applicationJsonSources(variables),
      argumentSource(input?.args ?? process.argv.slice(2)),
    ];
    this.strayKeys = new StrayKeyReporter(log);
    this.inPod = Boolean(variables.get('KUBERNETES_SERVICE_HOST') && variables.get('KUBERNETES_SERVICE_PORT'));

    const unconditional = this.#files.read('application').filter((document) => !document.onProfile);
    const stack = (onKubernetes: boolean): Snapshot =>
      this.snapshotOf([
        ...unconditional.filter((document) => appliesOnPlatform(document, onKubernetes)),
        ...dotenv,
        this.#otherEnvFiles,
      ]);
    this.onKubernetes = this.inPod && !isSwitchedOff(stack(true));
    this.profiles = Object.freeze(activeProfiles(stack(this.onKubernetes), this.onKubernetes));
    this.#snapshot = this.snapshotOf(this.localLayers());
  }

  /** Where local files are looked for. */
  get folders(): readonly string[] {
    return this.#files.folders;
  }

  get applicationName(): string | undefined {
    return this.#snapshot.read('nest.application.name')?.text.trim() || undefined;
  }

  /** A variable by its exact name. An empty one counts as unset. */
  variable(name: string): string | undefined {
    return this.#ambient.variables.get(name) || undefined;
  }

  /** A module's own settings from this stage alone, with its options laid under them. */
  bind<T>(settings: Settings<unknown, T>, options?: object): T {
    const bound = bind(this.#snapshot, settings, options);
    this.strayKeys.report(settings, bound.unused);
    return bound.value;
  }

  /** The text without the value of any variable. */
  redact(text: string): string {
    return redact(this.#snapshot, text);
  }

  /** The local files as they are now, lowest first. */
  localLayers(): PropertySource[] {
    const base = activeDocuments(this.#files.read('application'), this);
    const specific = activeDocuments(
      this.profiles.flatMap((profile) => this.#files.read(`application-${profile}`)),
      this,
    );
    [...base.filter((document) => document.onProfile), ...specific].forEach(refuseActivationIn);
    return [...base, ...specific, ...this.#files.dotenv(), this.#otherEnvFiles];
  }

  /** These layers, with variables and arguments above them. */
  snapshotOf(sources: readonly PropertySource[]): Snapshot {
    return new Snapshot([...sources, ...this.#overrides], this.#ambient);
  }
}

function isSwitchedOff(snapshot: Snapshot): boolean {
  return readBoolean(snapshot.read('nest.cloud.kubernetes.enabled')?.text ?? '') === false;
}
