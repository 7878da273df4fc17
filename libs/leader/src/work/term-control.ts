import { NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import type { Term } from '../leadership.js';

const issued = new WeakSet<object>();

/** Whether an election has given out this very object, which no caller can make up. */
export function isIssuedTerm(term: object): term is Term {
  return issued.has(term);
}

/** A `Term` as one piece of work sees it, and the means to end it. */
export class TermControl {
  readonly term: Term;
  readonly #control = new AbortController();

  /**
   * After a pause, the work's own timers may fire before the one that ends the term. So `checkClock`, which ends a term
   * that is over, is called whenever the work asks its signal.
   */
  constructor(fence: number, checkClock: () => void) {
    const { signal } = this.#control;
    const isAborted = (): boolean => {
      checkClock();
      return Reflect.get(AbortSignal.prototype, 'aborted', signal);
    };
    const throwIfAborted = (): void => {
      if (isAborted()) throw signal.reason;
    };
    Object.defineProperties(signal, { aborted: { get: isAborted }, throwIfAborted: { value: throwIfAborted } });
    this.term = Object.freeze({ signal, fence });
    issued.add(this.term);
  }

  end(
    reason: unknown = new NestCloudError('LEADERSHIP_ENDED', 'This process no longer leads, or the task was stopped.'),
  ): void {
    this.#control.abort(reason);
  }
}

/** A term that also ends when `signal` is aborted. `AbortSignal.any` would give a signal that does not consult the clock. */
export function termWithin(term: Term, signal: AbortSignal): Term {
  const control = new TermControl(term.fence, () => term.signal.aborted);
  for (const source of [term.signal, signal]) {
    if (source.aborted) control.end(source.reason);
    else source.addEventListener('abort', () => control.end(source.reason), { signal: control.term.signal });
  }
  return control.term;
}
