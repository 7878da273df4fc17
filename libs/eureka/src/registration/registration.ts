import { isDeepStrictEqual } from 'node:util';
import { type Log, messageOf, quote, ServiceRegistry } from 'nest-cloud-kubernetes/core/internal';
import { repeat } from '../repeat.js';
import { type Call, segment } from '../transport/eureka-http.js';
import type { ServerList } from '../transport/server-list.js';
import { JSON_FORMAT } from '../wire/formats.js';
import type { InstanceInfo } from '../wire/instance-info.js';
import { instanceFields } from '../wire/write-instance.js';

/** Keeps the server's record of this app equal to the wanted one. Calls go one at a time, so none overtakes another. */
export class Registration extends ServiceRegistry {
  /** Why the latest call failed, until one succeeds. */
  failure: string | undefined;
  failures = 0;
  /** Whether callers may have heard of this process. */
  wasAnnounced = false;
  #wanted: InstanceInfo | undefined;
  #withdrawn = false;
  #isLeaving = false;
  /** What the server confirmed. */
  #held: InstanceInfo | undefined;
  /** What it may hold, since a call that failed may still have arrived. */
  #offered: InstanceInfo | undefined;
  /** Aborted to start the heartbeats anew, so that a failed change need not wait for the next one. */
  #rhythm: AbortController | undefined;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly servers: ServerList,
    private readonly log: Log,
  ) {
    super();
  }

  get registered(): boolean {
    return this.#held !== undefined;
  }

  get instance(): InstanceInfo | undefined {
    return this.#wanted;
  }

  /** Undoes `deregister()`. An app that has not yet been ready is registered once it is. */
  register(): Promise<void> {
    if (this.#isLeaving) return Promise.resolve();
    this.#withdrawn = false;
    return this.#inTurn();
  }

  /** Deregisters for good: `register()` must not bring callers back to a process that is about to end. */
  leave(): Promise<void> {
    this.#isLeaving = true;
    return this.deregister();
  }

  deregister(): Promise<void> {
    this.#withdrawn = true;
    return this.#inTurn();
  }

  /** Sends the record now if it has changed. A failure is logged, and tried again with a back-off. */
  async announce(info: InstanceInfo): Promise<void> {
    const unstamped = { lastDirtyTimestamp: 0, lastUpdatedTimestamp: 0 };
    if (isDeepStrictEqual({ ...info, ...unstamped }, { ...this.#wanted, ...unstamped })) return;
    this.#wanted = this.#stamped(info);
    if (!(await this.#attempt())) this.#rhythm?.abort();
  }

  async keepRenewing(intervalMs: number, signal: AbortSignal): Promise<void> {
    signal.addEventListener('abort', () => this.#rhythm?.abort(), { once: true });
    while (!signal.aborted) {
      this.#rhythm = new AbortController();
      await repeat(() => this.#attempt(), intervalMs, this.#rhythm.signal);
    }
  }

  #attempt(): Promise<boolean> {
    return this.#inTurn().then(
      () => true,
      () => false,
    );
  }

  #inTurn(): Promise<void> {
    const turn = this.#turn.then(() => this.#reconcile());
    this.#turn = turn.then(
      () => (this.failure = undefined),
      (error: unknown) => {
        this.failures++;
        this.failure = messageOf(error);
        this.log.warn(`Cannot update the registration. ${this.failure}`);
      },
    );
    return turn;
  }

  async #reconcile(): Promise<void> {
    if (this.#held && this.#held === this.#wanted && !this.#withdrawn) {
      if (await this.#renew(this.#held)) return;
      this.#held = undefined;
      this.#wanted = this.#stamped(this.#wanted);
    }
    // An edit of the host, the port or the id would leave the earlier record listed.
    const isRenamed = this.#offered && this.#offered.id !== this.#wanted?.id;
    if (this.#withdrawn || isRenamed) await this.#cancel();
    if (!this.#withdrawn && this.#wanted) await this.#send(this.#wanted);
  }

  async #send(info: InstanceInfo): Promise<void> {
    this.#offered = info;
    const json = JSON_FORMAT.document('instance', instanceFields(info));
    await this.#call({ method: 'POST', path: `apps/${segment(info.app)}`, json }, 204, 200);
    this.#held = info;
    this.wasAnnounced = true;
    this.log.log(`Registered ${quote(info.id)} as ${info.status} with ${this.servers.currentUrl}`);
  }

  async #renew(info: InstanceInfo): Promise<boolean> {
    const path = `${pathOf(info)}?status=${info.status}&lastDirtyTimestamp=${info.lastDirtyTimestamp}`;
    return (await this.#call({ method: 'PUT', path }, 200, 404)) === 200;
  }

  async #cancel(): Promise<void> {
    const offered = this.#offered;
    if (!offered) return;
    await this.#call({ method: 'DELETE', path: pathOf(offered) }, 200, 204, 404);
    this.#held = this.#offered = undefined;
    this.#wanted &&= this.#stamped(this.#wanted);
    this.log.log(`Deregistered ${quote(offered.id)}`);
  }

  #call(call: Call, ...accept: number[]): Promise<number> {
    return this.servers.call({ ...call, accept, read: ({ status }) => status });
  }

  /** Servers keep the record with the greater stamp, so it must grow even if the clock does not. */
  #stamped(info: InstanceInfo): InstanceInfo {
    return { ...info, lastDirtyTimestamp: Math.max(Date.now(), (this.#wanted?.lastDirtyTimestamp ?? 0) + 1) };
  }
}

function pathOf({ app, id }: InstanceInfo): string {
  return `apps/${segment(app)}/${segment(id)}`;
}
