import { cpuUsPerCall, drive } from '../drive.js';
import { median } from '../report.js';
import { type Contender, contendersFor } from './contenders.js';
import { type Answer, type PodSpec, withPods } from './pods.js';

export interface Scenario {
  readonly name: string;
  readonly concurrency: number;
  /** In each round, for each contender. */
  readonly calls: number;
  readonly pod?: PodSpec;
  readonly body?: object;
  readonly services?: number;
  /** Unset, all contenders. */
  readonly only?: readonly Contender[];
}

export const SMOKE = Boolean(process.env.BENCH_SMOKE);
const ROUNDS = SMOKE ? 1 : 5;
const PODS = 4;

/** Gives each contender's median microseconds of CPU for a call. */
export function measure(scenario: Scenario): Promise<(contender: Contender) => number> {
  const { pod = {}, services = 1, body, only } = scenario;
  return withPods(
    Array.from({ length: PODS }, () => pod),
    async (ports) => {
      const urls = ports.map((port) => `${pod.tls ? 'https' : 'http'}://127.0.0.1:${port}`);
      const contenders = await contendersFor({ urls, services, body, ca: pod.tls?.cert });
      const chosen = Object.entries(contenders.calls).filter(([name]) => only?.includes(name as Contender) ?? true);
      return takeTurns(chosen, scenario).finally(() => contenders.close());
    },
  );
}

/** The first round only warms up. */
export async function takeTurns(
  contenders: readonly [name: string, call: (nth: number) => Promise<unknown>][],
  scenario: Scenario,
): Promise<(name: string) => number> {
  const calls = SMOKE ? 8 : scenario.calls;
  const rounds = new Map(contenders.map(([name]) => [name, [] as number[]]));
  for (let round = 0; round <= ROUNDS; round++) {
    for (const [name, call] of contenders) {
      const { items } = (await call(0)) as Answer;
      if (items.length !== (scenario.pod?.items ?? 1)) throw new Error(`${name} gave a wrong answer.`);
      // Connections may have closed while the others had their turns.
      await drive(Math.ceil(calls / 4), scenario.concurrency, call);
      const cpuUs = await cpuUsPerCall(calls, scenario.concurrency, call);
      if (round > 0) rounds.get(name)?.push(cpuUs);
    }
  }
  return (name) => median(rounds.get(name) ?? []);
}
