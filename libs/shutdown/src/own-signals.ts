import { type Log, messageOf } from 'nest-cloud-kubernetes/core/internal';

/** The two methods behind `enableShutdownHooks()`, the same in Nest 11 and 12. */
interface SignalMethods {
  listenToShutdownSignals(signals: string[], options?: object): void;
  unsubscribeFromProcessSignals(): void;
}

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
  for (const signal of SIGNALS) process.on(signal, onSignal);
  displaceNest(app as SignalMethods, () => {
    if (signalledAt === undefined) for (const signal of SIGNALS) process.off(signal, onSignal);
  });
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

/**
 * On these signals Nest's own listener would destroy providers at once. It keeps the other signals, whether
 * `enableShutdownHooks()` has been called already or is yet to be.
 */
function displaceNest(app: SignalMethods, onClosed: () => void): void {
  const nest = Object.getPrototypeOf(app) as SignalMethods;
  const before = process.eventNames().map((event) => ({ event: String(event), count: process.listenerCount(event) }));
  app.unsubscribeFromProcessSignals();
  const hadSignals = before.filter(
    ({ event, count }) => event.startsWith('SIG') && process.listenerCount(event) < count,
  );

  const methods: SignalMethods = {
    listenToShutdownSignals(signals, options) {
      nest.listenToShutdownSignals.call(
        this,
        signals.filter((signal) => !SIGNALS.includes(signal)),
        options,
      );
    },
    unsubscribeFromProcessSignals() {
      nest.unsubscribeFromProcessSignals.call(this);
      onClosed();
    },
  };
  // The app is a proxy that swallows assignments.
  Object.defineProperties(app, Object.getOwnPropertyDescriptors(methods));
  if (hadSignals.length > 0) app.listenToShutdownSignals(hadSignals.map(({ event }) => event));
}
