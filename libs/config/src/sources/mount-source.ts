import { resolve } from 'node:path';
import { type Log, NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import type { SourceSettings } from '../settings.js';
import type { KeySet } from './key-layers.js';
import { readMount } from './mounted-files.js';

type Mount = SourceSettings['paths'][number];

/** An entry of `paths`. */
export class MountSource {
  readonly path: string;
  #isRequired: boolean;
  #hasSkipped = false;

  /** Off Kubernetes nothing is mounted, and the same app must still boot. */
  constructor(
    private readonly mount: Mount,
    onKubernetes: boolean,
    private readonly log: Log,
  ) {
    this.path = resolve(process.cwd(), mount.path);
    this.#isRequired = !mount.optional && onKubernetes;
  }

  keySets(): KeySet[] {
    const { prefix, secret, optional } = this.mount;
    const data = readMount(this.path);
    if (data) {
      this.#isRequired = !optional;
      // A folder does not say whether a Secret or a ConfigMap is behind it, so it is masked unless the user does.
      return [{ title: this.path, data, prefix, secret: secret ?? true, literal: secret ?? false, chomp: true }];
    }
    if (this.#isRequired)
      throw new NestCloudError(
        'CONFIG_SOURCE_MISSING',
        `There is nothing at ${this.path}. Mount it, or mark the path as optional.`,
      );
    if (!optional && !this.#hasSkipped) this.log.log(`Skipping ${this.path}, which does not exist outside Kubernetes`);
    this.#hasSkipped = true;
    return [];
  }
}
