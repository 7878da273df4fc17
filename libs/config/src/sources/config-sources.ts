import { type Log, NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import { type BootEnvironment, ExternalSources, type SourceUnit } from 'nest-cloud-kubernetes/environment/internal';
import { type Cluster, HOW_TO_SWITCH_ON, SECRETS } from 'nest-cloud-kubernetes/kubernetes/internal';
import { ReplaySubject } from 'rxjs';
import { FileWatcher } from '../reload/file-watcher.js';
import { RefusalEvents } from '../reload/refusal-events.js';
import { bindConfigSettings, type ConfigSettings, type ConfigSourceOptions } from '../settings.js';
import { ApiSource } from './api-source.js';
import { MountSource } from './mount-source.js';
import { describeSource, planMounts, planSources } from './plan.js';

/** Mounts, Secrets and ConfigMaps, as layers of the environment. */
export class ConfigSources extends ExternalSources {
  /** Emits when a source or a local file may have changed, also if that was before the subscription. */
  readonly edits = new ReplaySubject<void>(1);
  readonly #bind: () => ConfigSettings;
  readonly #boot: BootEnvironment;
  readonly #cluster: Cluster;
  readonly #log: Log;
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

  units(): SourceUnit[] {
    return [...this.#mounts, ...this.#objects].flatMap((source, rank) =>
      source.units().map((unit) => ({ ...unit, id: `${String(rank).padStart(6, '0')} ${unit.id}` })),
    );
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.edits.complete();
    clearInterval(this.#poller);
    this.#files?.close();
    for (const source of this.#objects) source.close();
  }

  #open(): void {
    const { reload } = this.settings;
    const { enabled } = this.#cluster;
    this.#mounts = planMounts(this.settings).map((mount) => new MountSource(mount, this.#boot, enabled, this.#log));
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
    const events = new RefusalEvents(
      this.#cluster,
      this.#boot.applicationName ?? configMaps.name ?? 'application',
      this.#log,
    );
    for (const plan of planned) {
      const isFollowed =
        reload.enabled && (plan.resource === SECRETS ? reload.monitoringSecrets : reload.monitoringConfigMaps);
      const watch = isFollowed && reload.mode === 'event';
      const source = new ApiSource(this.#cluster, plan, {
        watch,
        app: this.#boot,
        onRefusal: (object, reason) => void events.tell(plan, object, reason),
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
