import type { Log } from './log.js';

const WINDOW_MS = 60_000;
const MAX_LINES_A_WINDOW = 30;

/** A log for faults that recur: each line at most once a minute, and only so many lines in all. */
export function withoutRepeats(log: Log): Log {
  const written = new Set<string>();
  let windowStart = -Infinity;
  const at = (level: keyof Log) => (message: string) => {
    if (performance.now() - windowStart > WINDOW_MS) {
      written.clear();
      windowStart = performance.now();
    }
    if (written.has(message) || written.size >= MAX_LINES_A_WINDOW) return;
    written.add(message);
    log[level](message);
  };
  return { log: at('log'), warn: at('warn'), error: at('error') };
}
