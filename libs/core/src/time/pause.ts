/** A background loop's wait: it ends early, without an error, on `signal`, and does not keep the process alive. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  if (signal.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal.removeEventListener('abort', end);
      resolve();
    };
    // The global timer, since a test's fake clock does not reach node:timers/promises.
    const timer = setTimeout(end, ms).unref();
    signal.addEventListener('abort', end);
  });
}
