import { resolve } from 'node:path';
import { type Log, NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import type { SourceUnit } from 'nest-cloud-kubernetes/environment/internal';
import type { AppIdentity } from './file-keys.js';
import { type KeyData, KeyLayers, type KeySet } from './key-layers.js';
import { readMount } from './mounted-files.js';
import type { Mount } from './plan.js';

/** An entry of `paths`. */
export class MountSource {
  readonly path: string;
  readonly #layers: KeyLayers;
  #isRequired: boolean;
  #hasSkipped = false;

  /** Off Kubernetes nothing is mounted, and the same app must still boot. */
  constructor(
    private readonly mount: Mount,
    app: AppIdentity,
    onKubernetes: boolean,
    private readonly log: Log,
  ) {
    this.path = resolve(process.cwd(), mount.path);
    this.#layers = new KeyLayers(app);
    this.#isRequired = !mount.optional && onKubernetes;
  }

  units(): SourceUnit[] {
    try {
      const keys = this.#read();
      return keys ? [{ id: '', begin: () => this.#layers.begin(keys), layers: () => this.#layers.of(keys) }] : [];
    } catch (error) {
      const layers = (): never => {
        throw error;
      };
      return [{ id: '', layers }];
    }
  }

  #read(): KeySet | undefined {
    const { optional } = this.mount;
    const data = readMount(this.path);
    if (data) {
      this.#isRequired = !optional;
      return mountKeySet(this.mount, this.path, data);
    }
    if (this.#isRequired) throw missingMount(this.path);
    if (!optional && !this.#hasSkipped) this.log.log(`Skipping ${this.path}, which does not exist outside Kubernetes`);
    this.#hasSkipped = true;
    return undefined;
  }
}

export function mountKeySet({ prefix, secret }: Mount, title: string, data: KeyData): KeySet {
  // A folder does not say whether a Secret or a ConfigMap is behind it, so it is masked unless the user does.
  return { title, data, prefix, secret: secret ?? true, literal: secret ?? false, chomp: true };
}

export function missingMount(path: string): NestCloudError {
  return new NestCloudError(
    'CONFIG_SOURCE_MISSING',
    `There is nothing at ${path}. Mount it, or mark the path as optional.`,
  );
}
