/**
 * Repeats `check` until it stops throwing, and returns its result. Past the deadline its last error is thrown. It goes
 * by the test's clock, so it cannot wait on one that stands still.
 */
export async function eventually<T>(check: () => T | Promise<T>, timeoutMs = 10_000): Promise<T> {
  const start = performance.now();
  for (;;) {
    try {
      return await check();
    } catch (error) {
      const waitedMs = performance.now() - start;
      if (waitedMs > timeoutMs) throw error;
      await new Promise((resolve) => setTimeout(resolve, Math.min(5 + waitedMs / 8, 250)));
    }
  }
}
