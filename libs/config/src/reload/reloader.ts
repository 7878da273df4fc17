import type { GracefulShutdown, Log } from 'nest-cloud-kubernetes/core/internal';
import type { LayeredEnvironment, Snapshot } from 'nest-cloud-kubernetes/environment/internal';
import type { Observable } from 'rxjs';
import type { ReloadSettings } from '../settings.js';

// Edits that never pause are still applied.
const MAX_DEBOUNCES = 10;

/** Turns edits into reloads, or into a graceful stop. */
export class Reloader {
  #debounce: NodeJS.Timeout | undefined;
  #firstEditAt = 0;
  #isClosed = false;
  #stop: NodeJS.Timeout | undefined;
  /** What the app was built from. Set only where an edit is to restart it. */
  #startedWith: Snapshot | undefined;

  constructor(
    edits: Observable<void>,
    private readonly environment: LayeredEnvironment,
    private readonly settings: ReloadSettings,
    private readonly shutdown: GracefulShutdown,
    private readonly log: Log,
  ) {
    if (settings.enabled && settings.strategy !== 'refresh') {
      this.#startedWith = environment.snapshot;
      // A `refresh()` swaps the values, but what was built at boot still has the old ones.
      environment.changes.subscribe(() => this.#onEdit());
    }
    edits.subscribe({
      next: () => this.#onEdit(),
      complete: () => {
        this.#isClosed = true;
        clearTimeout(this.#debounce);
        clearTimeout(this.#stop);
      },
    });
  }

  #onEdit(): void {
    if (!this.#debounce) {
      this.#firstEditAt = performance.now();
      this.#debounce = setTimeout(() => void this.#reload(), this.settings.debounce).unref();
    } else if (performance.now() - this.#firstEditAt < MAX_DEBOUNCES * this.settings.debounce) {
      this.#debounce.refresh();
    }
  }

  async #reload(): Promise<void> {
    this.#debounce = undefined;
    const startedWith = this.#startedWith;
    if (startedWith) return this.#stopIfChanged(startedWith);
    await unlessRefused(this.environment.reload());
  }

  async #stopIfChanged(startedWith: Snapshot): Promise<void> {
    const checked = await unlessRefused(this.environment.check());
    if (this.#isClosed) return;
    if (checked?.keysChangedSince(startedWith).length) return this.#planStop();
    // The edit was undone, or a bad one followed, with which the app could not start again.
    if (this.#stop) this.log.log('The planned stop is called off.');
    clearTimeout(this.#stop);
    this.#stop = undefined;
  }

  #planStop(): void {
    if (this.#stop) return;
    const delayMs = Math.random() * this.settings.maxWaitForRestart;
    this.log.log(`The configuration changed: stopping in ${Math.round(delayMs / 1000)} s, to be restarted with it.`);
    this.#stop = setTimeout(() => void this.#stopGracefully(), delayMs).unref();
  }

  async #stopGracefully(): Promise<void> {
    if (this.shutdown.enabled) return void process.kill(process.pid, 'SIGTERM');
    // Requests would be cut off; and as PID 1, or beside some library's listener, the signal would not even end the process.
    this.log.error('The reload strategy "shutdown" needs enableGracefulShutdown(app). Reloading in place instead.');
    this.#stop = undefined;
    await unlessRefused(this.environment.reload());
    this.#startedWith = this.environment.snapshot;
  }
}

/** The environment has logged a refusal, and health shows it. */
function unlessRefused<T>(reload: Promise<T>): Promise<T | undefined> {
  return reload.catch(() => undefined);
}
