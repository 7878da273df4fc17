import { setTimeout as delay } from 'node:timers/promises';

/** One of the app's servers, as a shutdown sees it. */
export interface Drain {
  /** Asks clients to go elsewhere, and keeps serving. */
  announce?(): void;
  /**
   * Stops listening and waits for running work. At the deadline it cuts off what is left, and gives false. Event streams
   * whose clients reconnect may be given an earlier one.
   */
  finish(deadline: AbortSignal, subscriptionsDeadline?: AbortSignal): Promise<boolean>;
}

const POLL_MS = 10;

/** Polling keeps the bookkeeping off the path of requests, which matters more than the last milliseconds of a shutdown. */
export async function until(isDone: () => boolean, deadline: AbortSignal): Promise<void> {
  do await delay(POLL_MS);
  while (!isDone() && !deadline.aborted);
}
