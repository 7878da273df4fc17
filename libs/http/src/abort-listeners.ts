type Abort = (reason: Error) => void;

const listening = new WeakMap<AbortSignal, Set<Abort>>();

/**
 * The calls that `signal` aborts, for a call to join and leave. The signal gets one listener however many share it:
 * past ten, Node would warn of a leak.
 */
export function abortedBy(signal: AbortSignal): Set<Abort> {
  const known = listening.get(signal);
  if (known) return known;
  const aborts = new Set<Abort>();
  signal.addEventListener('abort', () => aborts.forEach((abort) => abort(signal.reason as Error)), { once: true });
  listening.set(signal, aborts);
  return aborts;
}
