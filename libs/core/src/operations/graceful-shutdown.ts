/**
 * The app's shutdown. `enableGracefulShutdown` returns it, and it can be injected wherever one of the package's modules
 * is imported.
 */
export abstract class GracefulShutdown {
  /** Whether `enableGracefulShutdown` has been called for this app. Without that, nothing is drained. */
  abstract readonly enabled: boolean;
  /** Aborted as the app begins to shut down: the moment to stop taking work. */
  abstract readonly signal: AbortSignal;
  /** No provider is destroyed before `work` has settled. `name` is for the log. Gives the outcome of `work`. */
  abstract track<T>(work: PromiseLike<T>, name?: string): Promise<T>;
  /** Drains and closes the app as a signal would, but leaves the process running. */
  abstract shutDown(): Promise<void>;
}

/** A lifecycle hook for providers, controllers and modules that pull work from somewhere themselves. */
export interface OnApplicationDrain {
  /** Called at the signal. Stop taking work, and resolve when what is in hand has ended. */
  onApplicationDrain(): unknown;
}
