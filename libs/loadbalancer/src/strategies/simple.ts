import { type Candidate, type Picker, randomIndex } from './strategy.js';

const MAX_COMPARED = 10;

/** Starts anywhere, so that callers that boot together do not move in step. */
export function roundRobin<T extends Candidate>(candidates: readonly T[]): Picker<T> {
  let turn = randomIndex(candidates.length);
  return () => {
    turn = (turn + 1) % candidates.length;
    return candidates[turn]!;
  };
}

export function atRandom<T extends Candidate>(candidates: readonly T[]): Picker<T> {
  return () => candidates[randomIndex(candidates.length)]!;
}

/** Compares all of a few candidates, and a random sample of many, which levels them almost as well. */
export function leastInFlight<T extends Candidate>(candidates: readonly T[]): Picker<T> {
  const count = candidates.length;
  const looks = Math.min(count, MAX_COMPARED);
  return () => {
    const start = randomIndex(count);
    let best = candidates[start]!;
    for (let step = 1; step < looks && best.inFlight > 0; step++) {
      const candidate = candidates[looks === count ? (start + step) % count : randomIndex(count)]!;
      if (candidate.inFlight < best.inFlight) best = candidate;
    }
    return best;
  };
}
