import { createRequire } from 'node:module';
import { setImmediate as nextTurn, setTimeout as realDelay } from 'node:timers/promises';
import { jest } from '@jest/globals';
import { afterTest } from './after-test.js';

// After this many, a real millisecond is left to the kernel and to other test files.
const TURNS_IN_A_ROW = 20;

// undici drives all its timeouts from one timer, which would stay on the clock of the first test that used it.
const undiciTimers: { reset(): void } = createRequire(import.meta.url)('undici/lib/util/timers.js');

function replaceClock(doNotFake: ('setImmediate' | 'clearImmediate')[]): void {
  undiciTimers.reset();
  // Node's streams and promises need these to run at once.
  jest.useFakeTimers({ doNotFake: ['nextTick', 'queueMicrotask', ...doNotFake] });
  afterTest(() => {
    undiciTimers.reset();
    jest.useRealTimers();
  });
}

/** Until the test ends, the global timers and clocks move only when the test moves them. */
export function useFakeClock(): void {
  replaceClock([]);
}

/**
 * Until the test ends, each turn of the event loop takes a millisecond, however long it really takes. A wait of 20 s
 * is then over in about two, and a call on loopback takes a few milliseconds on the busiest machine.
 *
 * Call it before anything starts. It suits a test whose servers and clients are all in this process: a child process,
 * the thread pool (zlib, files), a socket's own timeout, `AbortSignal.timeout` and node:timers/promises stay on real
 * time.
 */
export function useFastClock(): void {
  replaceClock(['setImmediate', 'clearImmediate']);
  const stop = new AbortController();
  const running = (async () => {
    for (let turn = 1; !stop.signal.aborted; turn++) {
      await (turn % TURNS_IN_A_ROW === 0 ? realDelay(1) : nextTurn());
      jest.advanceTimersByTime(1);
    }
  })();
  afterTest(() => {
    stop.abort();
    return running;
  });
}

/** Waits on the fast clock. */
export function elapse(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/** Moves `performance.now()` of a fake or fast clock without running a timer, as when the event loop is blocked. */
export function standStill(ms: number): void {
  const now = performance.now.bind(performance);
  performance.now = () => now() + ms;
}

/** Lets every promise that can settle without time or I/O do so. */
export function settle(): Promise<void> {
  return nextTurn();
}
