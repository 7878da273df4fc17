import { setTimeout as delay } from 'node:timers/promises';
import {
  type Availability,
  type DrainHook,
  type Log,
  messageOf,
  NestCloudError,
} from 'nest-cloud-kubernetes/core/internal';
import { type Drain, until } from './drain.js';

/** A short wait for requests is no reason to cut off the closing of a database. */
const MIN_CLOSE_MS = 5000;

export interface ShutdownPlan {
  readonly delayMs: number;
  readonly timeoutMs: number;
  readonly eventStreamTimeoutMs: number | undefined;
  readonly availability: Availability | undefined;
  readonly hooks: readonly DrainHook[];
  readonly drains: readonly Drain[];
  /** Runs Nest's hooks. */
  close(): Promise<void>;
}

/** Turns unready, serves on while callers notice, lets running work end, and only then lets Nest destroy anything. */
export async function runShutdown(plan: ShutdownPlan, log: Log): Promise<void> {
  const { availability, hooks, drains, timeoutMs } = plan;
  const delayMs = Math.max(plan.delayMs, ...hooks.map((hook) => hook.delayMs ?? 0));
  log.log(`Shutting down: serving for ${delayMs} ms more, then waiting up to ${timeoutMs} ms for running requests`);
  availability?.enter('draining');
  for (const drain of drains) drain.announce?.();
  const hooksDone = Promise.all(hooks.map((hook) => logFailure('A drain hook', () => hook.onDrain(), log)));
  await delay(delayMs);

  const deadline = AbortSignal.timeout(Math.ceil(timeoutMs));
  const drained = finishDrains(plan, deadline, log);
  if (!(await endsBefore(hooksDone, deadline))) log.warn(`A drain hook had not ended after ${timeoutMs} ms.`);

  const closeMs = Math.max(Math.ceil(timeoutMs), MIN_CLOSE_MS);
  await endsBefore(drained, deadline);
  // Past the deadline the drains only cut connections, unless a transport's own `close` hangs.
  await endsBefore(drained, AbortSignal.timeout(MIN_CLOSE_MS));
  if (await endsBefore(plan.close(), AbortSignal.timeout(closeMs))) return;
  throw new NestCloudError(
    'SHUTDOWN_TIMEOUT',
    `The app's shutdown hooks had not ended after ${closeMs} ms. Look for one that never settles.`,
  );
}

function finishDrains(plan: ShutdownPlan, deadline: AbortSignal, log: Log): Promise<unknown> {
  const { drains, timeoutMs, eventStreamTimeoutMs: streamMs } = plan;
  const subscriptionsDeadline = streamMs === undefined ? undefined : AbortSignal.timeout(Math.ceil(streamMs));
  const finish = async (drain: Drain): Promise<void> => {
    if (await drain.finish(deadline, subscriptionsDeadline)) return;
    const remedy =
      streamMs === undefined ? ' nest.lifecycle.event-stream-timeout ends endless event streams sooner.' : '';
    log.warn(`Cut off the requests or streams that were still running after ${timeoutMs} ms.${remedy}`);
  };
  return Promise.all(drains.map((drain) => logFailure('Closing a server', () => finish(drain), log)));
}

async function endsBefore(work: Promise<unknown>, deadline: AbortSignal): Promise<boolean> {
  let isSettled = false;
  const settle = (): boolean => (isSettled = true);
  work.then(settle, settle);
  await until(() => isSettled, deadline);
  if (isSettled) await work;
  return isSettled;
}

async function logFailure(what: string, step: () => unknown, log: Log): Promise<void> {
  try {
    await step();
  } catch (error) {
    log.error(`${what} failed during shutdown: ${messageOf(error)}`);
  }
}
