import type { Socket } from 'node:net';
import { RunningWork } from 'nest-cloud-kubernetes/runtime/internal';
import { endsWithin } from '../drain.js';

/** A client that sends short calls all the time pauses within this, unless they overlap. */
const WAIT_FOR_PAUSE_MS = 500;
/** A live peer answers a goodbye within this. */
const GOODBYE_MS = 500;

/** The calls of one TCP connection or WebSocket. Neither protocol can ask a client to stop sending, as GOAWAY does. */
export class ConnectionWork {
  #earlier: RunningWork | undefined;
  #calls = new RunningWork();

  follow<T>(result: T): T {
    return this.#calls.follow('call', result);
  }

  /**
   * The best moment to close: the calls that run now have ended, and no later one runs. Where calls overlap without a
   * pause there is no such moment, so it does not wait long for the second.
   */
  async pause(): Promise<void> {
    this.#earlier = this.#calls;
    this.#calls = new RunningWork();
    await this.#earlier.idle();
    await endsWithin(WAIT_FOR_PAUSE_MS, this.#calls.idle());
  }

  async idle(): Promise<void> {
    await this.#earlier?.idle();
    await this.#calls.idle();
  }
}

/** After a goodbye: a phone that has gone to sleep never answers it. What a slow reader has yet to get is waited for. */
export function destroyWhenSilent(socket: Socket): void {
  socket.setTimeout(GOODBYE_MS).on('timeout', () => socket.writableLength === 0 && socket.destroy());
}
