import type { Endpoint } from '../balancing/endpoint.js';
import { type Picker, randomIndex } from './strategy.js';

// Smaller differences are noise, or a different mix of requests, and would skew equal pods.
const SLOW_FACTOR = 3;
const SLOW_MARGIN_MS = 3;
const SPREADS = 4;
// Without this, a pod that fails at once would look like the fastest and idlest.
const FAILURE_FACTOR = 4;
const MAX_COUNTED_FAILURES = 8;
const BY_CHANCE = 0.02;

/** The power of two choices: draws two at random and takes the better, which costs the same for any number of pods. */
export function byLatency(endpoints: readonly Endpoint[]): Picker<Endpoint> {
  const count = endpoints.length;
  if (count === 1) return () => endpoints[0]!;
  return () => {
    const first = randomIndex(count);
    const second = (first + 1 + randomIndex(count - 1)) % count;
    const a = endpoints[first]!;
    const b = endpoints[second]!;
    const winner = better(a, b);
    const loser = winner === a ? b : a;
    // A pod that says 404 to everything at once is always idle, and never fails. It gets no more than a coin would give it.
    return errsMore(winner, loser) && Math.random() < 0.5 ? loser : winner;
  };
}

function better(a: Endpoint, b: Endpoint): Endpoint {
  const ratio = handicap(a, b) / handicap(b, a);
  if (ratio > 1) return unlessOverloaded(b, a, ratio);
  if (ratio < 1) return unlessOverloaded(a, b, 1 / ratio);
  a.trust();
  b.trust();
  // The one whose turn was longer ago is less likely to be busy with a call that timed out, or with another caller's.
  return (a.waiting - b.waiting || a.lastTurn - b.lastTurn) <= 0 ? a : b;
}

export function isSlower(latencyMs: number | undefined, thanMs: number | undefined): boolean {
  return latencyMs !== undefined && thanMs !== undefined && latencyMs > thanMs * SLOW_FACTOR + SLOW_MARGIN_MS;
}

/** How many times dearer a call to `endpoint` looks than one to `rival`, and 1 if it does not. */
function handicap(endpoint: Endpoint, rival: Endpoint): number {
  const { latencyMs, consecutiveFailures } = endpoint;
  // A route that fails everywhere gives every pod short runs of failures.
  const isChance = consecutiveFailures === 0 || rival.failureRate ** consecutiveFailures > BY_CHANCE;
  const failing = isChance ? 1 : FAILURE_FACTOR ** Math.min(consecutiveFailures, MAX_COUNTED_FAILURES);
  // One that fails gains nothing from having been quick.
  if (rival.consecutiveFailures > consecutiveFailures || errsMore(rival, endpoint)) return failing;
  // Where routes differ a lot, so do the pods' means, by chance.
  const isSlow =
    isSlower(latencyMs, rival.latencyMs) && latencyMs! > rival.latencyMs! * Math.exp(SPREADS * rival.spread);
  return isSlow ? (failing * latencyMs!) / rival.latencyMs! : failing;
}

function unlessOverloaded(good: Endpoint, suspect: Endpoint, ratio: number): Endpoint {
  if (ratio * (suspect.waiting + 1) < good.waiting + 1) return suspect;
  return suspect.earnsAnotherChance() ? suspect : good;
}

/** By more than two equal pods' rates stray apart, which is most when half the calls fail. */
function errsMore(endpoint: Endpoint, { errorRate }: Endpoint): boolean {
  return endpoint.errorRate > errorRate + 0.1 + 0.7 * errorRate * (1 - errorRate);
}
