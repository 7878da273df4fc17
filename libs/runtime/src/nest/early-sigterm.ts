import { readFileSync } from 'node:fs';
import { constants } from 'node:os';

/**
 * Whether Node, as PID 1, got a SIGTERM before anything listened. Its built-in handler then removes itself and raises the
 * signal again, which the kernel ignores for PID 1, so the missing handler is the only trace. SIGINT's must still be there:
 * a library such as signal-exit, which listens for a moment and stops, takes both away.
 */
export function sigtermWasIgnored(): boolean {
  try {
    const [, mask = '0'] = /^SigCgt:\s*(\w+)$/m.exec(readFileSync('/proc/self/status', 'utf8')) ?? [];
    const isCaught = (signal: number): boolean => ((BigInt(`0x${mask}`) >> BigInt(signal - 1)) & 1n) === 1n;
    return isCaught(constants.signals.SIGINT) && !isCaught(constants.signals.SIGTERM);
  } catch {
    return false;
  }
}
