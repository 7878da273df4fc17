import type { AvailabilityState } from 'nest-cloud-kubernetes/core';
import type { Component } from './report.js';

const UP: Component = Object.freeze({ status: 'up' });
const STARTING: Component = Object.freeze({ status: 'down', message: 'The app is starting' });
const DRAINING: Component = Object.freeze({ status: 'down', message: 'The app is shutting down' });

/** What the app says of itself, under the name that it has among the indicators. */
export interface ProbeState {
  readonly name: string;
  readonly read: (state: AvailabilityState) => Component;
}

export const PROBES: ReadonlyMap<string, ProbeState> = new Map([
  ['liveness', { name: 'livenessState', read: liveness }],
  ['readiness', { name: 'readinessState', read: readiness }],
  ['startup', { name: 'startupState', read: startup }],
]);

function liveness({ live, reason }: AvailabilityState): Component {
  return live ? UP : { status: 'down', message: reason };
}

function readiness({ ready, phase, reason }: AvailabilityState): Component {
  if (ready) return UP;
  if (phase === 'running') return { status: 'down', message: reason };
  return phase === 'starting' ? STARTING : DRAINING;
}

function startup({ phase }: AvailabilityState): Component {
  return phase === 'starting' ? STARTING : UP;
}
