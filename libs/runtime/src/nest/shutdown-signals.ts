import { constants } from 'node:os';
import { expectPrivateMember } from './private-member.js';

/** The two methods behind `enableShutdownHooks()`, the same in Nest 11 and 12. */
interface SignalMethods {
  listenToShutdownSignals(signals: string[], options?: object): void;
  unsubscribeFromProcessSignals(): void;
}

type Listening = readonly [signal: NodeJS.Signals, listener: NodeJS.SignalsListener];

/**
 * Keeps Nest from listening to `taken`, on which it would destroy providers at once. It keeps the other signals, with its
 * options, whether `enableShutdownHooks()` has been called already or is yet to be.
 */
export function takeSignalsFromNest(app: object, taken: readonly string[], onClosed: () => void): void {
  const nest = Object.getPrototypeOf(app) as SignalMethods;
  const holds = 'listenToShutdownSignals' in nest && 'unsubscribeFromProcessSignals' in nest;
  const consequence = 'enableShutdownHooks() would destroy providers during the drain: remove that call';
  if (!expectPrivateMember(holds, "Nest's listenToShutdownSignals", consequence)) return;

  const kept = removedBy(() => (app as SignalMethods).unsubscribeFromProcessSignals()).filter(
    ([signal]) => !taken.includes(signal),
  );
  for (const [signal, listener] of kept) process.on(signal, listener);

  const methods: SignalMethods = {
    listenToShutdownSignals(signals, options) {
      const isFree = (signal: string): boolean => !taken.includes(signal) && !kept.some(([held]) => held === signal);
      nest.listenToShutdownSignals.call(this, signals.filter(isFree), options);
    },
    unsubscribeFromProcessSignals() {
      nest.unsubscribeFromProcessSignals.call(this);
      for (const [signal, listener] of kept.splice(0)) process.off(signal, listener);
      onClosed();
    },
  };
  // The app is a proxy that swallows assignments.
  Object.defineProperties(app, Object.getOwnPropertyDescriptors(methods));
}

function removedBy(action: () => void): Listening[] {
  const signals = Object.keys(constants.signals) as NodeJS.Signals[];
  const before = signals.flatMap((signal) => process.listeners(signal).map((listener) => [signal, listener] as const));
  action();
  return before.filter(([signal, listener]) => !process.listeners(signal).includes(listener));
}
