import type { Candidate, Picker } from './strategy.js';

interface Share<T> {
  readonly candidate: T;
  readonly weight: number;
  /** Its turns so far, after a random start below 1 that keeps callers from moving in step. */
  turns: number;
  dueAt: number;
}

/**
 * Earliest deadline first: an instance of weight w is due w times in each cycle, at even intervals. So the shares are
 * exact over a cycle, and the turns of a heavy instance are spread out.
 */
export function weighted<T extends Candidate>(candidates: readonly T[], weightKey: string): Picker<T> {
  const heap = candidates.map((candidate): Share<T> => {
    const written = Number(candidate.instance.metadata[weightKey]);
    const weight = written > 0 && written <= Number.MAX_SAFE_INTEGER ? written : 1;
    const turns = Math.random();
    return { candidate, weight, turns, dueAt: turns / weight };
  });
  for (let place = (heap.length >> 1) - 1; place >= 0; place--) sink(heap, place);
  return () => {
    const share = heap[0]!;
    share.dueAt = ++share.turns / share.weight;
    sink(heap, 0);
    return share.candidate;
  };
}

/** Moves a share down the binary heap until none below it is due sooner. */
function sink<T>(heap: Share<T>[], from: number): void {
  const share = heap[from]!;
  let place = from;
  for (let child = 2 * place + 1; child < heap.length; child = 2 * place + 1) {
    if (child + 1 < heap.length && heap[child + 1]!.dueAt < heap[child]!.dueAt) child++;
    if (heap[child]!.dueAt >= share.dueAt) break;
    heap[place] = heap[child]!;
    place = child;
  }
  heap[place] = share;
}
