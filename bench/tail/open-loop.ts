import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Caller, Contender } from './contenders.js';

export interface Sample {
  /** When it was due, from the start of the load. */
  readonly at: number;
  readonly ms: number;
  readonly succeeded: boolean;
}

/** Calls on a schedule, however the earlier ones fare, and times each from when it was due. */
export async function openLoop(
  perSecond: number,
  seconds: number,
  call: (nth: number) => Promise<number>,
): Promise<Sample[]> {
  const startedAt = performance.now();
  const samples: Promise<Sample>[] = [];
  for (let nth = 0; nth < perSecond * seconds; nth++) {
    const at = (nth * 1000) / perSecond;
    if (startedAt + at > performance.now()) await delay(startedAt + at - performance.now());
    samples.push(
      call(nth).then((status) => ({ at, ms: performance.now() - startedAt - at, succeeded: status === 200 })),
    );
  }
  return Promise.all(samples);
}

export interface Stage {
  readonly caller: Caller;
  readonly pods: readonly ChildProcess[];
  /** How many requests for this path the pods have got. None of them may be frozen. */
  readonly runs: (path: string) => Promise<number>;
}

/** Runs `work` with pods of the contender's own. */
export async function onStage<T>(
  contender: Contender,
  count: number,
  args: string[],
  work: (stage: Stage) => Promise<T>,
): Promise<T> {
  const pods = Array.from({ length: count }, () => fork(join(import.meta.dirname, 'pod.js'), args, { execArgv: [] }));
  const next = async <Message>(pod: ChildProcess): Promise<Message> => (await once(pod, 'message'))[0] as Message;
  try {
    const caller = await contender(await Promise.all(pods.map(next<number>)));
    await openLoop(100, 2, () => caller.get('/1', 30_000));
    const runs = async (path: string): Promise<number> => {
      const counts = await Promise.all(pods.map((pod) => (pod.send('runs'), next<Record<string, number>>(pod))));
      return counts.reduce((sum, count) => sum + (count[path] ?? 0), 0);
    };
    return await work({ caller, pods, runs }).finally(() => caller.close());
  } finally {
    for (const pod of pods) pod.kill('SIGKILL');
  }
}
