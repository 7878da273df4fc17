import { setImmediate as nextTurn } from 'node:timers/promises';
import { afterEach, jest } from '@jest/globals';

afterEach(() => void jest.useRealTimers());

/** Until the test ends, the global timers and clocks move only when the test moves them. */
export function useFakeClock(): void {
  // Node's streams and promises need these to run at once.
  jest.useFakeTimers({ doNotFake: ['nextTick', 'queueMicrotask'] });
}

/** Moves the clocks without running a timer, as when the event loop is blocked. Needs a fake clock. */
export function standStill(ms: number): void {
  const now = performance.now.bind(performance);
  performance.now = () => now() + ms;
}

/** Lets every promise that can settle without time or I/O do so. */
export function settle(): Promise<void> {
  return nextTurn();
}
