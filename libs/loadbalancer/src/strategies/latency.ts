import type { Endpoint } from '../balancing/endpoint.js';
import { type Picker, randomIndex } from './strategy.js';

// Smaller differences are noise, or a different mix of requests, and would skew equal pods.
const SLOW_FACTOR = 3;
const SLOW_MARGIN_MS = 3;
// Without this, a pod that fails at once would look like the fastest and idlest.
const FAILURE_FACTOR = 4;
const MAX_COUNTED_FAILURES = 8;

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
  return a.inFlight <= b.inFlight ? a : b;
}

/** How many times dearer a call to `endpoint` looks than one to `rival`, and 1 if it does not. */
function handicap(endpoint: Endpoint, rival: Endpoint): number {
  const { latencyMs, consecutiveFailures } = endpoint;
  const failing = consecutiveFailures === 0 ? 1 : FAILURE_FACTOR ** Math.min(consecutiveFailures, MAX_COUNTED_FAILURES);
  if (latencyMs === undefined || rival.latencyMs === undefined) return failing;
  // One that fails gains nothing from having been quick.
  if (rival.consecutiveFailures > consecutiveFailures) return failing;
  const isSlow = latencyMs > rival.latencyMs * SLOW_FACTOR + SLOW_MARGIN_MS;
  return isSlow ? (failing * latencyMs) / rival.latencyMs : failing;
}

function unlessOverloaded(good: Endpoint, suspect: Endpoint, ratio: number): Endpoint {
  if (ratio * (suspect.inFlight + 1) < good.inFlight + 1) return suspect;
  return suspect.earnsAnotherChance() ? suspect : good;
}
