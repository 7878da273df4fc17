import { inspect } from 'node:util';
import { backoffMs, guarded, type Live, type Log, messageOf } from 'nest-cloud-kubernetes/core/internal';
import { type Observable, Subject } from 'rxjs';

export interface Recipe<Config, T> {
  readonly title: string;
  create(config: Config): T | Promise<T>;
  close(value: T): unknown;
}

// A new password often reaches the app a moment before it reaches the database.
const RETRY = { initialMs: 1000, maxMs: 60_000 };

/** Something built from a config, and built again when that changes. One build runs at a time. */
export class Refreshable<Config, T> implements Live<T> {
  value: T;
  readonly #changes = new Subject<T>();
  readonly #config: Live<Config>;
  readonly #recipe: Recipe<Config, T>;
  readonly #log: Log;
  readonly #closing = new Set<Promise<unknown>>();
  #builtFrom: Config;
  #building: Promise<void> = Promise.resolve();
  #retry: NodeJS.Timeout | undefined;
  #failures = 0;
  #closed = false;

  static async create<Config, T>(
    config: Live<Config>,
    recipe: Recipe<Config, T>,
    log: Log,
  ): Promise<Refreshable<Config, T>> {
    const builtFrom = config.value;
    return new Refreshable(config, recipe, log, builtFrom, await recipe.create(builtFrom));
  }

  private constructor(config: Live<Config>, recipe: Recipe<Config, T>, log: Log, builtFrom: Config, value: T) {
    this.value = value;
    this.#config = config;
    this.#recipe = recipe;
    this.#log = log;
    this.#builtFrom = builtFrom;
    config.changes.subscribe(() => this.#enqueue());
    // The config may have changed during the first build.
    this.#enqueue();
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
    await this.#building;
    this.#retire(this.value);
    await Promise.all(this.#closing);
    this.#changes.complete();
  }

  toJSON(): object {
    return { stale: this.stale };
  }

  [inspect.custom](): string {
    return `Refreshable { stale: ${this.stale} }`;
  }

  #enqueue(): void {
    clearTimeout(this.#retry);
    this.#building = this.#building.then(() => this.#rebuild());
  }

  async #rebuild(): Promise<void> {
    const config = this.#config.value;
    if (this.#closed || config === this.#builtFrom) return;
    const old = this.value;
    try {
      this.value = await this.#recipe.create(config);
    } catch (error) {
      this.#log.error(`Could not rebuild ${this.#recipe.title}, so the old one stays: ${messageOf(error)}`);
      clearTimeout(this.#retry);
      if (!this.#closed) this.#retry = setTimeout(() => this.#enqueue(), backoffMs(++this.#failures, RETRY)).unref();
      return;
    }
    this.#builtFrom = config;
    this.#failures = 0;
    this.#changes.next(this.value);
    if (old !== this.value) this.#retire(old);
  }

  /** Not awaited by a rebuild: a pool may take long to finish its work. */
  #retire(value: T): void {
    const closing = Promise.resolve()
      .then(() => this.#recipe.close(value))
      .catch((error: unknown) => this.#log.error(`Could not close ${this.#recipe.title}: ${messageOf(error)}`))
      .finally(() => this.#closing.delete(closing));
    this.#closing.add(closing);
  }
}
