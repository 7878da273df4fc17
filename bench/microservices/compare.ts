import { cpuUsPerCall } from '../drive.js';
import { median, progress, report } from '../report.js';

type Call = (nth: number) => Promise<unknown>;

export interface Pair {
  readonly name: string;
  readonly ours: Call;
  readonly peer: string;
  readonly theirs: Call;
  /** In each round, for each of the two. */
  readonly calls: number;
}

const SMOKE = Boolean(process.env.BENCH_SMOKE);
const ROUNDS = SMOKE ? 1 : 7;

/** The caller's CPU for one call, at low and high concurrency. The two take turns, and the first round only warms up. */
export async function compareCalls({ name, ours, peer, theirs, calls }: Pair): Promise<void> {
  for (const callers of [1, 32]) {
    progress(`${name}, ${callers} in flight`);
    const cpuUs = (call: Call): Promise<number> => cpuUsPerCall(SMOKE ? 96 : calls, callers, call);
    const rounds = [];
    for (let round = 0; round <= ROUNDS; round++) rounds.push({ ours: await cpuUs(ours), theirs: await cpuUs(theirs) });
    const warm = rounds.slice(1);
    report({
      name: `${name}, ${callers} in flight`,
      unit: 'us of CPU',
      ours: median(warm.map((round) => round.ours)),
      peer,
      theirs: median(warm.map((round) => round.theirs)),
    });
  }
}
