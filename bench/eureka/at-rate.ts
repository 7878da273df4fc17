import { setTimeout as delay } from 'node:timers/promises';

/** Starts `task` at a fixed rate, whatever the answers do. Each latency counts from when the task was due. */
export async function atRate(
  perSecond: number,
  seconds: number,
  task: (turn: number) => Promise<unknown>,
): Promise<number[]> {
  const start = performance.now();
  const latencies: number[] = [];
  const running = new Set<Promise<unknown>>();
  let failure: unknown;
  for (let turn = 0; turn < perSecond * seconds && !failure; turn++) {
    const due = start + (turn * 1000) / perSecond;
    if (due > performance.now()) await delay(due - performance.now());
    const run: Promise<unknown> = task(turn)
      .then(
        () => latencies.push(performance.now() - due),
        (error: unknown) => (failure = error),
      )
      .finally(() => running.delete(run));
    running.add(run);
  }
  await Promise.all(running);
  if (failure) throw failure;
  return latencies;
}
