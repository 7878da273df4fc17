import type { Endpoint } from '../balancing/endpoint.js';
import { type Picker, randomIndex } from './strategy.js';

// Smaller differences are noise, or a different mix of requests, and would skew equal pods.
const SLOW_FACTOR = 3;
const SLOW_MARGIN_MS = 3;
// Without this, a pod that fails at once would look like the fastest and idlest.
const FAILURE_FACTOR = 4;
const MAX_COUNTED_FAILURES = 8;
const ERROR_RATE_MARGIN = 0.1;

/** The power of two choices: draws two at random and takes the better, which costs the same for any number of pods. */
export function byLatency(endpoints: readonly Endpoint[]): Picker<Endpoint> {
  const count = endpoints.length;
  if (count === 1) return () => endpoints[0]!;
  return () => {
    const first = randomIndex(count);
    const second = (first + 1 + randomIndex(count - 1)) % count;
    return better(endpoints[first]!, endpoints[second]!);
  };
}

function better(a: Endpoint, b: Endpoint): Endpoint {
  const ratio = handicap(a, b) / handicap(b, a);
  if (ratio > 1) return unlessOverloaded(b, a, ratio);
  if (ratio < 1) return unlessOverloaded(a, b, 1 / ratio);
  a.trust();
  b.trust();
  return a.waiting <= b.waiting ? unlessIdleByErrors(a, b) : unlessIdleByErrors(b, a);
}

export function isSlower(latencyMs: number | undefined, thanMs: number | undefined): boolean {
  return latencyMs !== undefined && thanMs !== undefined && latencyMs > thanMs * SLOW_FACTOR + SLOW_MARGIN_MS;
}

/** How many times dearer a call to `endpoint` looks than one to `rival`, and 1 if it does not. */
function handicap(endpoint: Endpoint, rival: Endpoint): number {
  const { latencyMs, consecutiveFailures } = endpoint;
  const failing = consecutiveFailures === 0 ? 1 : FAILURE_FACTOR ** Math.min(consecutiveFailures, MAX_COUNTED_FAILURES);
  // One that fails gains nothing from having been quick.
  if (rival.consecutiveFailures > consecutiveFailures || errsMore(rival, endpoint)) return failing;
  return isSlower(latencyMs, rival.latencyMs) ? (failing * latencyMs!) / rival.latencyMs! : failing;
}

function unlessOverloaded(good: Endpoint, suspect: Endpoint, ratio: number): Endpoint {
  if (ratio * (suspect.waiting + 1) < good.waiting + 1) return unlessIdleByErrors(suspect, good);
  return suspect.earnsAnotherChance() ? suspect : good;
}

/** A pod that says 404 to everything at once is always idle. It gets no more than a coin would give it. */
function unlessIdleByErrors(idler: Endpoint, rival: Endpoint): Endpoint {
  return errsMore(idler, rival) && Math.random() < 0.5 ? rival : idler;
}

function errsMore(endpoint: Endpoint, rival: Endpoint): boolean {
  return endpoint.errorRate > rival.errorRate + ERROR_RATE_MARGIN;
}
