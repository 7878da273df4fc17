import { type Candidate, type Picker, randomIndex } from './strategy.js';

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

export function leastInFlight<T extends Candidate>(candidates: readonly T[]): Picker<T> {
  return () => {
    const start = randomIndex(candidates.length);
    let best = candidates[start]!;
    for (let step = 1; step < candidates.length && best.inFlight > 0; step++) {
      const candidate = candidates[(start + step) % candidates.length]!;
      if (candidate.inFlight < best.inFlight) best = candidate;
    }
    return best;
  };
}

/** Smooth weighted round robin: exact over each cycle, with the turns of a heavy instance spread out. */
export function weighted<T extends Candidate>(candidates: readonly T[], weightKey: string): Picker<T> {
  const shares = candidates.map((candidate) => {
    const written = Number(candidate.instance.metadata[weightKey]);
    const weight = written > 0 && written <= Number.MAX_SAFE_INTEGER ? written : 1;
    // A credit below 1 only breaks ties, differently in each caller.
    return { candidate, weight, credit: Math.random() * Math.min(weight, 1) };
  });
  const total = shares.reduce((sum, { weight }) => sum + weight, 0);
  return () => {
    let richest = shares[0]!;
    for (const share of shares) {
      share.credit += share.weight;
      if (share.credit > richest.credit) richest = share;
    }
    richest.credit -= total;
    return richest.candidate;
  };
}
