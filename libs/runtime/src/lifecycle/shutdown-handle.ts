import { setMaxListeners } from 'node:events';
import { GracefulShutdown, NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import { RunningWork } from './running-work.js';

/** The one `GracefulShutdown` of an app. It exists before `enableGracefulShutdown` is called, so that it can be injected. */
export class ShutdownHandle extends GracefulShutdown {
  readonly signal: AbortSignal;
  /** All that must end before a provider is destroyed. */
  readonly work = new RunningWork();
  /** The part of it that came through `track`. */
  readonly tracked = new Set<Promise<unknown>>();
  readonly #control = new AbortController();
  #drainAndClose: (() => Promise<void>) | undefined;

  constructor() {
    super();
    this.signal = this.#control.signal;
    // Each of an app's waits may listen to it, and Node would call the eleventh a leak.
    setMaxListeners(0, this.signal);
  }

  get enabled(): boolean {
    return this.#drainAndClose !== undefined;
  }

  track<T>(work: PromiseLike<T>, name = 'tracked work'): Promise<T> {
    const end = this.work.begin(name);
    const promise = Promise.resolve(work);
    this.tracked.add(promise);
    return promise.finally(() => {
      this.tracked.delete(promise);
      end();
    });
  }

  /** A field, because it is taken off its object: `const { shutDown } = enableGracefulShutdown(app)`. */
  readonly shutDown = async (): Promise<void> => {
    if (!this.#drainAndClose) {
      throw new NestCloudError('SHUTDOWN_NOT_ENABLED', 'Call enableGracefulShutdown(app) before shutDown().');
    }
    await this.#drainAndClose();
  };

  enable(drainAndClose: () => Promise<void>): void {
    this.#drainAndClose = drainAndClose;
  }

  abort(): void {
    this.#control.abort();
  }
}
