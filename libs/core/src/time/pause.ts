import { setTimeout as delay } from 'node:timers/promises';

/** A background loop's wait: it ends early, without an error, on `signal`, and does not keep the process alive. */
export async function pause(ms: number, signal: AbortSignal): Promise<void> {
  await delay(ms, undefined, { signal, ref: false }).catch(() => {});
}
