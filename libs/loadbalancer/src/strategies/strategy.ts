import type { ServiceInstance } from 'nest-cloud-kubernetes/core';

export const STRATEGY_NAMES = [
  'latency',
  'round-robin',
  'random',
  'weighted',
  'least-in-flight',
  'consistent-hash',
] as const;

/** An instance, with what this process has seen of it. */
export interface Candidate {
  readonly instance: ServiceInstance;
  readonly inFlight: number;
  /** Its usual time to answer lately, once it has answered. */
  readonly latencyMs: number | undefined;
  readonly consecutiveFailures: number;
}

/** What a choice may depend on. */
export interface CallInfo {
  /** The path and query of an HTTP call, or the `key` given to `choose`. */
  readonly key: string | undefined;
  /** Takes the name in any letter case. */
  header(name: string): string | undefined;
}

/**
 * Returns one of the candidates, of which there is at least one. It runs for every attempt, so keep it quick.
 * A retry offers only those that the call has not tried, and is not made if none is returned.
 */
export type CustomStrategy = (candidates: readonly Candidate[], call: CallInfo) => Candidate | undefined;

/** Chooses from one fixed list that is not empty. When the list changes, a new picker is made. */
export type Picker<T extends Candidate> = (call: CallInfo) => T;

export function randomIndex(length: number): number {
  return Math.floor(Math.random() * length);
}
