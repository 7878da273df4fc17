import { inspect } from 'node:util';
import { backoffMs, type Live, type Log, messageOf } from 'nest-cloud-kubernetes/core/internal';
import { guarded } from 'nest-cloud-kubernetes/runtime/internal';
import { type Observable, Subject } from 'rxjs';

export interface Built<T> {
  readonly value: T;
  close(): Promise<unknown>;
}

export interface Recipe<Config, T> {
  readonly title: string;
  build(config: Config): Promise<Built<T>>;
}

// A new password often reaches the app a moment before it reaches the database.
const RETRY = { initialMs: 1000, maxMs: 60_000 };

// A build that takes longer may hang, and the next edit may be what mends it.
const PATIENCE_MS = 10_000;

/** Something built from a config, and built again when that changes: one build at a time, and each is used. */
export class Refreshable<Config, T> implements Live<T> {
  value: T;
  readonly #changes = new Subject<T>();
  readonly #config: Live<Config>;
  readonly #recipe: Recipe<Config, T>;
  readonly #log: Log;
  readonly #closing = new Set<Promise<unknown>>();
  #builtFrom: Config;
  #built: Built<T>;
  #retry: NodeJS.Timeout | undefined;
  /** Set while the latest build is waited for. */
  #patience: NodeJS.Timeout | undefined;
  #started = 0;
  #swapped = 0;
  #builtOrBuilding: Config | undefined;
  #failures = 0;
  #closed = false;

  static async create<Config, T>(
    config: Live<Config>,
    recipe: Recipe<Config, T>,
    log: Log,
  ): Promise<Refreshable<Config, T>> {
    const builtFrom = config.value;
    return new Refreshable(config, recipe, log, builtFrom, await recipe.build(builtFrom));
  }

  private constructor(config: Live<Config>, recipe: Recipe<Config, T>, log: Log, builtFrom: Config, built: Built<T>) {
    this.value = built.value;
    this.#built = built;
    this.#config = config;
    this.#recipe = recipe;
    this.#log = log;
    this.#builtFrom = this.#builtOrBuilding = builtFrom;
    config.changes.subscribe(() => void this.#rebuild());
    // The config may have changed during the first build.
    void this.#rebuild();
  }

  get stale(): boolean {
    return this.#config.stale || this.#builtFrom !== this.#config.value;
  }

  get changes(): Observable<T> {
    return guarded(this.#changes, this.#log);
  }

  /** Nest calls this, after every `onModuleDestroy` that may still use the value. */
  async onApplicationShutdown(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    clearTimeout(this.#retry);
    clearTimeout(this.#patience);
    this.#retire(this.#built);
    await Promise.all(this.#closing);
    this.#changes.complete();
  }

  toJSON(): object {
    return { stale: this.stale };
  }

  [inspect.custom](): string {
    return `Refreshable { stale: ${this.stale} }`;
  }

  async #rebuild(): Promise<void> {
    const config = this.#config.value;
    if (this.#closed || this.#patience || config === this.#builtOrBuilding) return;
    clearTimeout(this.#retry);
    this.#builtOrBuilding = config;
    const number = ++this.#started;
    const moveOn = (): void => {
      if (number !== this.#started) return;
      clearTimeout(this.#patience);
      this.#patience = undefined;
      void this.#rebuild();
    };
    this.#patience = setTimeout(moveOn, PATIENCE_MS).unref();
    try {
      const built = await this.#recipe.build(config);
      const isNewest = !this.#closed && number > this.#swapped;
      if (isNewest) this.#swapped = number;
      const spare = isNewest ? this.#swap(built, config) : built;
      if (spare.value !== this.value) this.#retire(spare);
    } catch (error) {
      if (!this.#closed && config === this.#config.value) this.#retryLater(error);
    }
    moveOn();
  }

  #retryLater(error: unknown): void {
    this.#log.error(`Could not rebuild ${this.#recipe.title}, so the old one stays: ${messageOf(error)}`);
    const retry = (): void => {
      this.#builtOrBuilding = undefined;
      void this.#rebuild();
    };
    this.#retry = setTimeout(retry, backoffMs(++this.#failures, RETRY)).unref();
  }

  /** Gives what was replaced. */
  #swap(built: Built<T>, config: Config): Built<T> {
    const old = this.#built;
    this.#built = built;
    this.#builtFrom = config;
    this.#failures = 0;
    this.value = built.value;
    this.#changes.next(built.value);
    return old;
  }

  /** Not awaited by a rebuild: a pool may take long to finish its work. */
  #retire(built: Built<T>): void {
    const closing = built
      .close()
      .catch((error: unknown) => this.#log.error(`Could not close ${this.#recipe.title}: ${messageOf(error)}`))
      .finally(() => this.#closing.delete(closing));
    this.#closing.add(closing);
  }
}
