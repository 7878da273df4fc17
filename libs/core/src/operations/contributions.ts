import type { Metric } from './metric.js';

/** Runs at the start of a graceful shutdown, while the app still serves and no provider has been destroyed. */
export interface DrainHook {
  /** How long callers need to notice that this process is leaving. The drain lasts at least this long. */
  readonly delayMs?: number;
  /** Awaited, within the shutdown's deadline. Apps may close without a drain, so clean up in Nest's hooks too. */
  onDrain(): void | Promise<void>;
}

export interface HealthReport {
  readonly status: 'up' | 'down';
  readonly details?: Readonly<Record<string, unknown>>;
}

/** The calls that this process has made to one instance. */
export interface InstanceTraffic {
  readonly serviceId: string;
  readonly instanceId: string;
  readonly attempts: number;
  readonly failures: number;
  readonly inFlight: number;
  readonly latencyMs: number | undefined;
  readonly state: 'active' | 'ejected' | 'draining';
}

/**
 * Where modules leave what `HealthModule` shows and runs, so that neither imports the other. Everything is pulled:
 * a contribution costs nothing until it is read.
 */
export class Contributions {
  readonly drainHooks: DrainHook[] = [];
  /** Indicators of `/health`, by name. They are in no probe unless the user puts them there. */
  readonly health = new Map<string, () => HealthReport>();
  /** Sections of `/info`, by name. */
  readonly info = new Map<string, () => unknown>();
  readonly metrics: (() => readonly Metric[])[] = [];
  readonly traffic: (() => readonly InstanceTraffic[])[] = [];
}
