import type { V1ConfigMap } from '@kubernetes/client-node';
import { type Log, NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import type { SourceUnit } from 'nest-cloud-kubernetes/environment/internal';
import { type Cluster, type Mirror, SECRETS } from 'nest-cloud-kubernetes/kubernetes/internal';
import { type DataObject, dataObjectOf } from './data-object.js';
import type { AppIdentity } from './file-keys.js';
import { type ObjectListener, ObjectUnits } from './object-units.js';
import { describeSource, type PlannedSource } from './plan.js';

export interface ApiSourceOptions extends ObjectListener {
  readonly app: AppIdentity;
  readonly watch: boolean;
  readonly patienceMs: number;
  readonly log: Log;
}

/** A planned ConfigMap or Secret, as the API server last showed it. */
export class ApiSource {
  readonly #cluster: Cluster;
  readonly #plan: PlannedSource;
  readonly #options: ApiSourceOptions;
  readonly #units: ObjectUnits;
  #mirror: Mirror<V1ConfigMap, DataObject> | undefined;
  #fetching: { readonly done: Promise<void>; readonly cancel: () => void } | undefined;
  #lastFetchFailed = false;

  constructor(cluster: Cluster, plan: PlannedSource, options: ApiSourceOptions) {
    this.#cluster = cluster;
    this.#plan = plan;
    this.#options = options;
    this.#units = new ObjectUnits(plan, options.app, options);
  }

  get stale(): boolean {
    if (this.#units.awaitsRecreation) return true;
    return this.#options.watch
      ? this.#mirror?.synced === true && this.#mirror.error !== undefined
      : this.#lastFetchFailed;
  }

  /** Lists the objects anew. If that fails, the last ones stay. */
  fetch(): Promise<void> {
    if (this.#fetching) return this.#fetching.done;
    let cancel!: () => void;
    const done = new Promise<void>((resolve, reject) => {
      const mirror = this.#open(() => {
        if (mirror === this.#mirror) return this.#options.onChange();
        if (!mirror.settled) return;
        this.#fetching = undefined;
        const failure = this.#adopt(mirror);
        if (failure) reject(failure);
        else resolve();
      });
      cancel = () => {
        mirror.close();
        reject(new NestCloudError('CLOSED', `The application closed while reading the ${describeSource(this.#plan)}.`));
      };
    });
    this.#fetching = { done, cancel };
    return done;
  }

  units(): SourceUnit[] {
    return this.#units.of([...(this.#mirror?.items ?? [])]);
  }

  close(): void {
    this.#units.close();
    this.#fetching?.cancel();
    this.#mirror?.close();
  }

  #open(onChange: () => void): Mirror<V1ConfigMap, DataObject> {
    const { resource, namespace, name, labelSelector, need } = this.#plan;
    return this.#cluster.mirror({
      resource,
      namespace,
      name,
      labelSelector,
      expectsForbidden: need === 'implied',
      patienceMs: this.#options.patienceMs,
      project: (object) => dataObjectOf(object, resource === SECRETS),
      onChange,
    });
  }

  #adopt(mirror: Mirror<V1ConfigMap, DataObject>): NestCloudError | undefined {
    const { error } = mirror;
    const isDenied = error?.code === 'KUBERNETES_FORBIDDEN' || error?.code === 'KUBERNETES_CREDENTIALS';
    const isSkipped = isDenied && this.#plan.need === 'implied' && !this.#mirror?.synced;
    this.#lastFetchFailed = error !== undefined && !isSkipped;
    if (error && this.#lastFetchFailed) {
      mirror.close();
      return new NestCloudError(error.code, `Cannot read the ${describeSource(this.#plan)}. ${error.message}`, {
        cause: error,
      });
    }
    if (isSkipped && !this.#mirror)
      this.#options.log.log(`Not reading the ${describeSource(this.#plan)}, which may not exist. ${error?.message}`);
    // The old watch may be behind, and nobody else tells of the edit if the refresh fails over another source.
    const isNews = this.#options.watch && this.#mirror && versionOf(this.#mirror) !== versionOf(mirror);
    this.#mirror?.close();
    this.#mirror = mirror;
    if (isNews) this.#options.onChange();
    // A pod that was started without a token never gets one, so watching an optional source would fail for ever.
    if (!this.#options.watch || error?.code === 'KUBERNETES_CREDENTIALS') mirror.close();
    return undefined;
  }
}

function versionOf({ items }: Mirror<V1ConfigMap, DataObject>): string {
  return Array.from(items, ({ resourceVersion }) => resourceVersion ?? '')
    .sort()
    .join();
}
