import { type Log, messageOf } from 'nest-cloud-kubernetes/core/internal';
import { takeSignalsFromNest } from 'nest-cloud-kubernetes/runtime/internal';
import { claimBootSignal } from './boot-signal.js';

const SIGNALS: readonly string[] = ['SIGTERM', 'SIGINT'];
const EXIT_CODE_OF_SIGINT = 130;
/** One Ctrl-C arrives twice under `npm start`: from the terminal, and passed on by npm. */
const ECHO_MS = 500;

/** A process may hold several apps, and exits when the last has closed. */
let closingApps = 0;

/** Makes SIGTERM and SIGINT run `shutDown` and then exit, until the app closes. */
export function ownSignals(app: object, shutDown: (signal: string) => Promise<void>, log: Log): void {
  let signalledAt: number | undefined;
  const onSignal = (signal: string): void => {
    if (signalledAt !== undefined) {
      // A second Ctrl-C means now. SIGTERM may come twice by accident: from a reload strategy, then from the kubelet.
      if (signal === 'SIGINT' && performance.now() - signalledAt > ECHO_MS) process.exit(EXIT_CODE_OF_SIGINT);
      return;
    }
    signalledAt = performance.now();
    void exitAfter(() => shutDown(signal), log);
  };
  const wasSignalled = claimBootSignal();
  for (const signal of SIGNALS) process.on(signal, onSignal);
  takeSignalsFromNest(app, SIGNALS, () => {
    if (signalledAt === undefined) for (const signal of SIGNALS) process.off(signal, onSignal);
  });
  if (wasSignalled) onSignal('SIGTERM');
}

async function exitAfter(shutDown: () => Promise<void>, log: Log): Promise<void> {
  closingApps++;
  try {
    await shutDown();
  } catch (error) {
    log.error(`The shutdown failed: ${messageOf(error)}`);
    process.exitCode = 1;
  }
  if (--closingApps === 0) process.exit();
}
