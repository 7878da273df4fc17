import { afterEach } from '@jest/globals';

const cleanups: (() => unknown)[] = [];
afterEach(async () => {
  while (cleanups.length > 0) await cleanups.pop()?.();
});

/** Runs `cleanup` when the current test ends, last in first out. */
export function afterTest(cleanup: () => unknown) {
  cleanups.push(cleanup);
}
