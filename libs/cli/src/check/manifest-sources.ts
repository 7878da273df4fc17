import { posix } from 'node:path';
import {
  type ConfigSettings,
  describeSource,
  KeyLayers,
  type KeySet,
  keySetOf,
  missingMount,
  missingSource,
  type Mount,
  mountKeySet,
  planMounts,
  type PlannedSource,
  planSources,
} from 'nest-cloud-kubernetes/config/internal';
import { type BootEnvironment, ExternalSources, type SourceUnit } from 'nest-cloud-kubernetes/environment/internal';
import { SECRETS } from 'nest-cloud-kubernetes/kubernetes/internal';
import { describe, keysOf, type Manifest, type Manifests } from './manifests.js';
import { isAtOrBelow, type PodView } from './pod-view.js';

/** The sources of `ConfigMapModule`, from the input instead of a cluster. They are read by the boot's own code. */
export class ManifestSources extends ExternalSources {
  readonly stale = false;
  /** The Secrets and volumes that the app reads, and the input does not show. */
  readonly unknown: string[] = [];
  /** Each required source that is absent. */
  readonly missing: string[] = [];
  readonly #units: SourceUnit[];

  constructor(
    settings: ConfigSettings,
    boot: BootEnvironment,
    namespace: string,
    private readonly manifests: Manifests,
    private readonly pod: PodView,
  ) {
    super();
    const keySets = [
      ...planMounts(settings).flatMap((mount) => this.#mounted(mount)),
      ...planSources(settings, boot, namespace).flatMap((plan) => this.#planned(plan)),
    ];
    this.#units = keySets.map((keys, rank) => {
      const layers = new KeyLayers(boot);
      return { id: String(rank).padStart(6, '0'), layers: () => layers.of(keys) };
    });
  }

  async fetch(): Promise<void> {}

  units(): SourceUnit[] {
    return this.#units;
  }

  async close(): Promise<void> {}

  #planned(plan: PlannedSource): KeySet[] {
    const { resource, namespace, name, labelSelector = '', need } = plan;
    const hasLabels = ({ root }: Manifest): boolean =>
      labelSelector.split(',').every((label) => {
        const [key = '', value] = label.split('=');
        return root.at('metadata', 'labels', key).text === value;
      });
    const named = this.manifests.find(resource.kind, namespace, name);
    const objects = name
      ? [named ?? []].flat()
      : this.manifests.all(resource.kind).filter((object) => object.namespace === namespace && hasLabels(object));
    if (objects.length === 0 && resource === SECRETS && need !== 'implied') this.unknown.push(describeSource(plan));
    else if (objects.length === 0 && need === 'required') this.missing.push(missingSource(plan).message);
    return objects
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .map((object) => {
        const lines = keysOf(object);
        const data = new Map([...lines].map(([key, { content }]) => [key, content]));
        const title = `${describe(object)} in ${object.root.fileName}`;
        return { ...keySetOf(plan, { name: object.name, data }), title, lines };
      });
  }

  #mounted(mount: Mount): KeySet[] {
    const path = posix.resolve(this.pod.workingDir, mount.path);
    const volumes = [...this.pod.mounts].filter(([at]) => isAtOrBelow(at, path) || isAtOrBelow(path, at));
    const files = [...this.pod.files].filter(([file]) => isAtOrBelow(file, path));
    const isKnown = volumes.every(([, known]) => known);
    if (!isKnown) this.unknown.push(`the volume at ${path}`);
    if (files.length === 0) {
      const isEmptyVolume = volumes.some(([at]) => isAtOrBelow(at, path));
      if (isKnown && !isEmptyVolume && !mount.optional) this.missing.push(missingMount(path).message);
      return [];
    }
    const lines = new Map(
      files.map(([file, key]) => [posix.relative(path, file).replaceAll('/', '.') || posix.basename(path), key]),
    );
    const objects = new Set(files.map(([, { object }]) => `${describe(object)} in ${object.root.fileName}`));
    const data = new Map([...lines].map(([key, { content }]) => [key, content]));
    const keys = mountKeySet(mount, `${path}, from ${[...objects].join(' and ')}`, data);
    // Unlike the pod, we can see what is behind a folder.
    return [{ ...keys, lines, secret: files.some(([, { object }]) => object.kind === 'Secret') }];
  }
}
