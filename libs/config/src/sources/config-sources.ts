import { type Log, NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import { type BootEnvironment, ExternalSources, type PropertySource } from 'nest-cloud-kubernetes/environment/internal';
import { type Cluster, HOW_TO_SWITCH_ON, SECRETS } from 'nest-cloud-kubernetes/kubernetes/internal';
import { ReplaySubject } from 'rxjs';
import { FileWatcher } from '../reload/file-watcher.js';
import { bindConfigSettings, type ConfigSettings, type ConfigSourceOptions } from '../settings.js';
import { ApiSource } from './api-source.js';
import { KeyLayers } from './key-layers.js';
import { MountSource } from './mount-source.js';
import { describeSource, planSources } from './plan.js';

/** Mounts, Secrets and ConfigMaps, as layers of the environment. */
export class ConfigSources extends ExternalSources {
  /** Emits when a source or a local file may have changed, also if that was before the subscription. */
  readonly edits = new ReplaySubject<void>(1);
  readonly #bind: () => ConfigSettings;
  readonly #boot: BootEnvironment;
  readonly #cluster: Cluster;
  readonly #log: Log;
  readonly #keyLayers: KeyLayers;
  #settings: ConfigSettings | undefined;
  #mounts: MountSource[] = [];
  readonly #objects: ApiSource[] = [];
  readonly #polled: ApiSource[] = [];
  #files: FileWatcher | undefined;
  #poller: NodeJS.Timeout | undefined;
  #closed = false;

  // Nest hides the failure of an optional dependency, so anything that can fail waits for the first `fetch`.
  constructor(boot: BootEnvironment, cluster: Cluster, options: ConfigSourceOptions, log: Log) {
    super();
    this.#bind = () => bindConfigSettings(boot, options);
    this.#boot = boot;
    this.#cluster = cluster;
    this.#log = log;
    this.#keyLayers = new KeyLayers(boot);
  }

  get settings(): ConfigSettings {
    return (this.#settings ??= this.#bind());
  }

  get stale(): boolean {
    return this.#objects.some((source) => source.stale);
  }

  async fetch(): Promise<void> {
    if (this.#closed)
      throw new NestCloudError('CLOSED', 'The application has closed, so its sources are not read again.');
    if (!this.#settings) this.#open();
    await Promise.all(this.#objects.map((source) => source.fetch()));
  }

  layers(): PropertySource[] {
    const layers = [...this.#mounts, ...this.#objects]
      .flatMap((source) => source.keySets())
      .flatMap((keys) => this.#keyLayers.of(keys));
    this.#keyLayers.prune();
    return layers;
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.edits.complete();
    clearInterval(this.#poller);
    this.#files?.close();
    for (const source of this.#objects) source.close();
  }

  #open(): void {
    const { configMaps, secrets, reload } = this.settings;
    const mounts = [
      ...(secrets.enabled ? secrets.paths : []).map((mount) => ({ ...mount, secret: true })),
      ...(configMaps.enabled ? configMaps.paths : []),
    ];
    this.#mounts = mounts.map((mount) => new MountSource(mount, this.#cluster.enabled, this.#log));
    this.#openObjects();
    if (!reload.enabled) return;
    const paths = this.#mounts.map(({ path }) => path);
    this.#files = new FileWatcher(this.#boot.folders, paths, reload.period, () => this.edits.next());
    if (this.#polled.length > 0) this.#poller = setInterval(() => void this.#poll(), reload.period).unref();
  }

  #openObjects(): void {
    const { configMaps, reload } = this.settings;
    const planned = planSources(this.settings, this.#boot, this.#cluster.namespace);
    if (!this.#cluster.enabled) {
      const named = planned
        .filter(({ need }) => need !== 'implied')
        .map(describeSource)
        .join(', ');
      if (planned.length > 0)
        this.#log.log(`Kubernetes is switched off: skipping ${named || 'ConfigMaps'}. ${HOW_TO_SWITCH_ON}`);
      return;
    }
    for (const plan of planned) {
      const isFollowed =
        reload.enabled && (plan.resource === SECRETS ? reload.monitoringSecrets : reload.monitoringConfigMaps);
      const watch = isFollowed && reload.mode === 'event';
      const source = new ApiSource(this.#cluster, plan, {
        watch,
        patienceMs: configMaps.timeout,
        onChange: () => this.edits.next(),
        log: this.#log,
      });
      this.#objects.push(source);
      if (isFollowed && !watch) this.#polled.push(source);
    }
  }

  /** A failure has been logged by the source's mirror, and leaves that source stale. */
  async #poll(): Promise<void> {
    await Promise.allSettled(this.#polled.map((source) => source.fetch()));
    this.edits.next();
  }
}
