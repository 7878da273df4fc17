import { NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import type { AccessRule } from '../api/rbac.js';
import type { Watch } from '../api/watch.js';
import type { Listener } from '../network/listener.js';
import type { ObjectStore } from '../store/object-store.js';
import type { FaultPlan, StagedFailure } from './fault-plan.js';

/** The switches that make the server misbehave as real ones and their networks do. */
export class Faults {
  constructor(
    private readonly plan: FaultPlan,
    private readonly store: ObjectStore,
    private readonly listener: Listener,
    private readonly watches: ReadonlySet<Watch>,
  ) {}

  /** Answers the next matching requests with this status. */
  failNext(failure: StagedFailure): void {
    if (!Number.isInteger(failure.status) || failure.status < 300 || failure.status > 599) {
      throw new NestCloudError('INVALID_ARGUMENT', 'failNext needs a status from 300 to 599.');
    }
    this.plan.failures.push({ ...failure, remaining: failure.times ?? 1 });
  }

  /** From now on only what these rules grant passes, and all else gets 403. Open watches go on, as real ones do. */
  allow(rules: readonly AccessRule[]): void {
    this.plan.rules = rules;
  }

  /** From now on any other token gets 401. Open watches go on, as real ones do. */
  setToken(token: string | undefined): void {
    this.plan.token = token;
  }

  /** Holds each later request for this long before it is served. */
  delay(ms: number): void {
    this.plan.delayMs = ms;
  }

  /** Resets the TCP connection of every open watch. */
  dropWatches(): void {
    for (const watch of this.watches) watch.reset();
  }

  /** Ends every open watch cleanly. */
  endWatches(): void {
    for (const watch of this.watches) watch.end();
  }

  /** While on, each new watch gets an empty 200. */
  endWatchesAtOnce(on = true): void {
    this.plan.endsWatchesAtOnce = on;
  }

  /** The open watches stay open and send nothing more, not even at their timeout. New ones work. */
  silenceWatches(): void {
    for (const watch of this.watches) watch.silence();
  }

  /** The open connections go dead below TLS, so not even an HTTP/2 PING is answered. New ones work. */
  silenceConnections(): void {
    for (const relay of this.listener.relays) relay.silence();
  }

  /** As `--goaway-chance`: the open HTTP/2 connections take no new request, and their watches go on. */
  goAway(): void {
    for (const session of this.listener.sessions) session.close();
  }

  /** As a stopped process: connections are accepted, and nothing is read or sent until `thaw()`. */
  freeze(): void {
    this.listener.setFrozen(true);
  }

  thaw(): void {
    this.listener.setFrozen(false);
  }

  /** Forgets all history and ends the watches. Resuming gets 410, as an HTTP status or as an `ERROR` event. */
  expire({ as = 'event' }: { as?: 'status' | 'event' } = {}): void {
    this.plan.expiredAs = as;
    this.endWatches();
    this.store.compact();
  }

  /** Sends later events in pieces of this many bytes. */
  splitEvents(bytes: number): void {
    if (!(bytes >= 1)) throw new NestCloudError('INVALID_ARGUMENT', 'splitEvents needs a size of at least 1 byte.');
    this.plan.pieceBytes = Math.floor(bytes);
  }

  /** Sends this text and a newline to every open watch. */
  sendRaw(line: string): void {
    for (const watch of this.watches) watch.sendLine(line);
  }

  /** Ends every lasting fault. The token stays, and what was silenced stays silent. */
  reset(): void {
    this.plan.clear();
    this.thaw();
  }
}
