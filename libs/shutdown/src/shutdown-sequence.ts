import { setTimeout as delay } from 'node:timers/promises';
import { type Log, messageOf, NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import { RunningWork } from 'nest-cloud-kubernetes/runtime/internal';
import { type Drain, endsWithin } from './drain.js';

/** With the delay in a pod, this leaves Nest's hooks 5 s of the default grace period. */
export const DEFAULT_TIMEOUT_MS = 20_000;
/** A short wait for requests is no reason to cut off the closing of a database. */
const MIN_CLOSE_MS = 5000;
/** Idle connections close within this, and are not worth a line in the log. */
const QUIET_WAIT_MS = 100;
/** Time for the producers of what was cut off to hear of it. */
const AFTER_CUT_OFF_MS = 200;
const REMEDY =
  'Under nest.lifecycle, timeout-per-shutdown-phase gives work longer, and event-stream-timeout ends endless streams sooner.';

export interface ShutdownPlan {
  readonly work: RunningWork;
  readonly log: Log;
  readonly delayMs: number;
  readonly timeoutMs: number | undefined;
  readonly eventStreamTimeoutMs: number | undefined;
  readonly drains: readonly Drain[];
  /** Runs Nest's hooks. */
  close(): Promise<void>;
}

type Step = Exclude<keyof Drain, 'name' | 'listening' | 'patient'>;

/** Stops pulling work, serves on while callers notice, lets running work end, and only then lets Nest destroy anything. */
export async function runShutdown(plan: ShutdownPlan): Promise<void> {
  const { delayMs, timeoutMs = DEFAULT_TIMEOUT_MS, eventStreamTimeoutMs, drains, work, log } = plan;
  const patientWork = new RunningWork();
  const take = (step: Step): void => {
    for (const drain of drains) {
      const failed = (error: unknown): void => log.error(`${drain.name} failed during shutdown: ${messageOf(error)}`);
      const done = (async () => drain[step]?.())().catch(failed);
      work.watch(drain.name, done);
      if (drain.patient && plan.timeoutMs === undefined) patientWork.watch(drain.name, done);
    }
  };

  log.log(`Shutting down: serving for ${delayMs} ms more, then waiting up to ${timeoutMs} ms for running work`);
  take('begin');
  await delay(delayMs);

  take('finish');
  const drained = work.idle().then(() => (take('flush'), work.idle()));
  const notice = setTimeout(() => work.describe() && log.log(`Waiting for: ${work.describe()}`), QUIET_WAIT_MS);
  if (eventStreamTimeoutMs !== undefined) {
    void endsWithin(eventStreamTimeoutMs, drained).then((hasEnded) => hasEnded || take('endSubscriptions'));
  }
  if (!(await endsWithin(timeoutMs, drained))) {
    if (patientWork.describe())
      log.warn(`Still waiting, for as long as the process is let, for: ${patientWork.describe()}`);
    await patientWork.idle();
    if (!(await endsWithin(QUIET_WAIT_MS, drained))) {
      log.warn(`Cut off after ${timeoutMs} ms: ${work.describe()}. ${REMEDY}`);
      take('cutOff');
      await endsWithin(AFTER_CUT_OFF_MS, drained);
    }
  }
  clearTimeout(notice);

  const closeMs = Math.max(Math.ceil(timeoutMs), MIN_CLOSE_MS);
  if (await endsWithin(closeMs, plan.close())) return;
  throw new NestCloudError(
    'SHUTDOWN_TIMEOUT',
    `The app's shutdown hooks had not ended after ${closeMs} ms. Look for one that never settles.`,
  );
}
