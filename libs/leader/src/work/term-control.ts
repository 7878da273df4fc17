import { NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import type { Term } from '../leadership.js';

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
  }

  end(): void {
    this.#control.abort(
      new NestCloudError('LEADERSHIP_ENDED', 'This process no longer leads, or the task was stopped.'),
    );
  }
}
