import type { Frame } from 'nest-cloud-kubernetes/eureka/internal';
import type { InstanceList } from '../registry/instance-list.js';
import type { Body, ListEncoder } from './list-encoder.js';

// A large list that changes all the time would be joined anew for every reader. It is served a little behind
// instead, and renewed in the background early enough that no reader has to wait.
const LARGE_LIST = 1000;
const RENEW_AFTER_MS = 400;
const MAX_AGE_MS = 900;

interface Edition {
  readonly version: number;
  readonly takenAt: number;
  readonly body: Body;
}

/** One list in one variant, encoded once for each of its versions and for one version at a time. */
export class ListDocument {
  #edition: Edition | undefined;
  #building: Promise<Edition> | undefined;

  constructor(
    private readonly list: InstanceList,
    private readonly encoder: ListEncoder,
    private readonly frame: () => Frame,
    /** Changes whenever the list or its frame does. */
    private readonly version: () => number,
  ) {}

  read(): Body | Promise<Body> {
    const edition = this.#edition;
    const wanted = this.version();
    if (edition?.version === wanted) return edition.body;
    const ageMs = edition ? performance.now() - edition.takenAt : Infinity;
    if (!edition || ageMs > MAX_AGE_MS || this.list.size < LARGE_LIST || !this.list.isChurning)
      return this.#atLeast(wanted);
    // If this fails, so will the read that has to wait, and that one reports it.
    if (ageMs > RENEW_AFTER_MS) this.#build().catch(() => {});
    return edition.body;
  }

  async #atLeast(version: number): Promise<Body> {
    // A build that is already running may have started before the change.
    let edition = await this.#build();
    if (edition.version < version) edition = await this.#build();
    return edition.body;
  }

  #build(): Promise<Edition> {
    return (this.#building ??= this.#encode().finally(() => (this.#building = undefined)));
  }

  async #encode(): Promise<Edition> {
    const taken = { version: this.version(), takenAt: performance.now() };
    const body = await this.encoder.encode(this.list.pages(), this.frame());
    return (this.#edition = { ...taken, body });
  }
}
