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

/** From best to worst. A `stalled` pod answers nothing at all, and a `failing` one failed its latest call. */
export const POD_STATES = ['healthy', 'slow', 'failing', 'stalled', 'ejected', 'draining'] as const;
export type PodState = (typeof POD_STATES)[number];

/** The calls that this process has made to one instance. */
export interface InstanceTraffic {
  readonly serviceId: string;
  readonly instanceId: string;
  readonly attempts: number;
  readonly failures: number;
  readonly inFlight: number;
  readonly latencyMs: number | undefined;
  readonly state: PodState;
}

/** This process's part in the leader election. */
export interface ElectionReport {
  /** `namespace/name`. */
  readonly lease: string;
  readonly identity: string;
  readonly leaderId: string | null;
  readonly isLeader: boolean;
}

/** Where other processes can ask how the app is. Each path answers, whichever endpoints are exposed. */
export interface ManagementAddress {
  /** The management port, and the address that it is bound to. Without one, the paths are on the app's port. */
  readonly server: { readonly address: string; readonly port: number } | undefined;
  readonly healthPath: string;
  readonly infoPath: string;
  /** Stands in for `healthPath` on the app's port, where a management port leaves only the probes. */
  readonly appHealthPath: string;
}

/**
 * What modules tell each other, so that none imports a sibling or reads its settings. Everything is pulled: a
 * contribution costs nothing until it is read. Read it after the boot, when every module has left its part.
 */
export class Contributions {
  readonly drainHooks: DrainHook[] = [];
  /** Indicators of `/health`, by name. They are in no probe unless the user puts them there. */
  readonly health = new Map<string, () => HealthReport>();
  readonly metrics: (() => readonly Metric[])[] = [];
  readonly traffic: (() => readonly InstanceTraffic[])[] = [];
  /** From the environment: the text without the value of any Secret or variable. */
  redact: (text: string) => string = (text) => text;
  /** From `LeaderModule`. */
  election: (() => ElectionReport) | undefined;
  /** From `HealthModule`. */
  management: (() => ManagementAddress) | undefined;
}
