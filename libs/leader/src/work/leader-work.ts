import { backoffMs, type Log, messageOf, pause } from 'nest-cloud-kubernetes/core/internal';
import type { LeaderTask, Term } from '../leadership.js';
import { TermControl } from './term-control.js';

const RESTART_BACKOFF = { initialMs: 1000, maxMs: 30_000 };
const LONGEST_TIMER_MS = 2 ** 31 - 1;

interface Run<T = unknown> {
  readonly control: TermControl;
  readonly result: Promise<T>;
}

interface StandingTask {
  readonly task: LeaderTask;
  /** Its latest run, which may have ended. */
  run?: Run;
}

/** The work that may run only during a term. */
export class LeaderWork {
  readonly #standing = new Set<StandingTask>();
  readonly #runs = new Set<Run>();
  #fence: number | undefined;
  #keepAlive: NodeJS.Timeout | undefined;
  #isOpen = false;

  constructor(
    private readonly checkClock: () => void,
    private readonly log: Log,
  ) {}

  /** From now until `close()`, a standing task keeps the process alive. A boot that fails never gets here. */
  open(): void {
    this.#isOpen = true;
    this.#holdProcess();
  }

  /** Waits for what still runs, and tells whether all of it ended in time. */
  async close(timeoutMs: number): Promise<boolean> {
    this.#isOpen = false;
    this.#holdProcess();
    let timer: NodeJS.Timeout | undefined;
    const timeout = new Promise((resolve) => (timer = setTimeout(resolve, timeoutMs)));
    await Promise.race([Promise.allSettled(Array.from(this.#runs, (run) => run.result)), timeout]);
    clearTimeout(timer);
    return this.#runs.size === 0;
  }

  beginTerm(fence: number): void {
    this.#fence = fence;
    for (const standing of this.#standing) this.#launch(standing, fence);
  }

  endTerm(): void {
    this.#fence = undefined;
    for (const { control } of this.#runs) control.end();
    // A task that has returned may have left timers behind that listen to its signal.
    for (const { run } of this.#standing) run?.control.end();
  }

  addStanding(task: LeaderTask): () => Promise<void> {
    const standing: StandingTask = { task };
    this.#standing.add(standing);
    this.#holdProcess();
    if (this.#fence !== undefined) this.#launch(standing, this.#fence);
    return async () => {
      this.#standing.delete(standing);
      this.#holdProcess();
      standing.run?.control.end();
      await standing.run?.result;
    };
  }

  async runOnce<T>(task: LeaderTask<T>): Promise<T | undefined> {
    if (this.#fence === undefined) return undefined;
    const { control, result } = this.#run(this.#fence, (term) => (term.signal.aborted ? undefined : task(term)));
    return result.finally(() => control.end());
  }

  #launch(standing: StandingTask, fence: number): void {
    const previous = standing.run?.result;
    standing.run = this.#run(fence, async (term) => {
      // A run that is slow to stop must not overlap the next term's.
      await previous;
      await this.#persist(standing.task, term);
    });
  }

  /** The task starts a tick later, when its run is on record. */
  #run<T>(fence: number, task: LeaderTask<T>): Run<T> {
    const control = new TermControl(fence, this.checkClock);
    const result = Promise.resolve(control.term)
      .then(task)
      .finally(() => this.#runs.delete(run));
    const run: Run<T> = { control, result };
    this.#runs.add(run);
    return run;
  }

  async #persist(task: LeaderTask, term: Term): Promise<void> {
    for (let failures = 1; !term.signal.aborted; failures++) {
      try {
        await task(term);
        return;
      } catch (error) {
        if (isAbortOf(term, error)) return;
        const sequel = term.signal.aborted ? 'as it stopped' : 'and will run again';
        this.log.error(`The leader's task ${task.name || '(unnamed)'} failed ${sequel}: ${messageOf(error)}`);
        await pause(backoffMs(failures, RESTART_BACKOFF), term.signal);
      }
    }
  }

  // The election's own timers and sockets hold no process, and a follower has nothing else to do.
  #holdProcess(): void {
    clearInterval(this.#keepAlive);
    if (this.#isOpen && this.#standing.size > 0) this.#keepAlive = setInterval(() => {}, LONGEST_TIMER_MS);
  }
}

/** Whether an error is only the work's way of obeying its signal. */
export function isAbortOf({ signal }: Term, error: unknown): boolean {
  return signal.aborted && (error === signal.reason || (error as Error | undefined)?.name === 'AbortError');
}
