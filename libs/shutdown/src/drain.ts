/**
 * One source of work, as a shutdown sees it. A step's promise is awaited under the drain's name, within the timeout, and
 * its failure is logged.
 */
export interface Drain {
  readonly name: string;
  /** Whether callers can reach the app through it now. Only what is pushed has this. */
  readonly listening?: boolean;
  /** Whether stock Nest waits for it without a limit, as for a BullMQ job. Then so do we, unless a timeout is set. */
  readonly patient?: boolean;
  /** At the signal. What is pulled stops; what is pushed asks clients to go elsewhere, and keeps serving. */
  begin?(): unknown;
  /** After the delay. Stops listening, and closes each connection as soon as its work has ended. */
  finish?(): unknown;
  /** At `eventStreamTimeout`. */
  endSubscriptions?(): void;
  /** When nothing runs any more. Sees that the last acknowledgements and replies have left the process. */
  flush?(): unknown;
  /** At the timeout. */
  cutOff?(): unknown;
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Whether `work` settles in time. The timer keeps the process alive, which a promise that hangs does not. */
export async function endsWithin(ms: number, work: Promise<unknown>): Promise<boolean> {
  let timer: NodeJS.Timeout | undefined;
  const timeout = new Promise<false>((resolve) => (timer = setTimeout(resolve, Math.min(ms, LONGEST_TIMER_MS), false)));
  try {
    return await Promise.race([work.then(() => true), timeout]);
  } finally {
    clearTimeout(timer);
  }
}

/** Unlike `events.once`, it does not reject on an `error`, after which a socket closes too. */
export function closeOf(emitter: NodeJS.EventEmitter): Promise<void> {
  return new Promise((resolve) => emitter.once('close', () => resolve()));
}
