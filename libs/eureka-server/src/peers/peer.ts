import { backoffMs, type Log, messageOf, pause } from 'nest-cloud-kubernetes/core/internal';
import { describeRefusal, type EurekaHttp, type ServerAddress } from 'nest-cloud-kubernetes/eureka/internal';
import type { Command } from '../registry/commands.js';
import type { Registry } from '../registry/registry.js';
import type { ServerSettings } from '../settings.js';
import { type ItemResult, readResults, writeBatch, writeItem } from './batch-format.js';
import { ReplicationQueue } from './replication-queue.js';

/** A node names itself in its answers to batches. That is how it finds itself among the peers, by any URL. */
export const NODE_HEADER = 'x-eureka-node';

const BATCH_DELAY_MS = 50;
// Eureka's own batch size, which a Java peer is known to take.
const MAX_BATCH_ITEMS = 250;
const MAX_BATCH_LENGTH = 1_000_000;
// The peer would refuse the same batch again, and nothing behind it would ever be sent.
const FINAL_REFUSALS = [400, 413, 500];

export type PeerState = 'unknown' | 'up' | 'down' | 'self';

export interface PeerContext {
  readonly nodeId: string;
  readonly registry: Registry;
  readonly http: EurekaHttp;
  readonly settings: ServerSettings;
  /** This node's own credentials, for a peer whose URL has none. */
  readonly authorization: () => string | undefined;
  readonly log: Log;
}

/** Another node, and the one queue of what it must be told. An empty batch serves as the probe. */
export class Peer {
  readonly queue: ReplicationQueue;
  state: PeerState = 'unknown';
  failure: string | undefined;
  /** Milliseconds since the epoch. */
  lastContact: number | undefined;
  #calledAt = -Infinity;

  constructor(
    private readonly listed: ServerAddress,
    private readonly context: PeerContext,
  ) {
    this.queue = new ReplicationQueue(context.settings.maxElementsInPeerReplicationPool);
  }

  get address(): ServerAddress {
    return { url: this.listed.url, authorization: this.listed.authorization ?? this.context.authorization() };
  }

  async keepReplicating(signal: AbortSignal): Promise<void> {
    const probeMs = this.context.settings.peerProbeInterval;
    for (let failures = 0; !signal.aborted && this.state !== 'self';) {
      if (this.state !== 'up') await this.probe(signal);
      else if (this.queue.size > 0 || performance.now() - this.#calledAt > probeMs) await this.sendBatch(signal);
      failures = this.state === 'down' ? failures + 1 : 0;
      if (failures > 0) await pause(backoffMs(failures, { initialMs: 100, maxMs: probeMs }), signal);
      else if (this.queue.size < MAX_BATCH_ITEMS) await pause(BATCH_DELAY_MS, signal);
    }
  }

  async probe(signal: AbortSignal): Promise<void> {
    await this.#post([], signal);
  }

  async sendBatch(signal: AbortSignal): Promise<void> {
    const { commands, items } = this.#nextBatch();
    const results = await this.#post(items, signal);
    if (!results) return;
    for (const command of commands) this.queue.settle(command);
    if (results.length === commands.length) commands.forEach((command, i) => this.#repair(command, results[i]));
  }

  #nextBatch(): { commands: Command[]; items: string[] } {
    const batch = { commands: [] as Command[], items: [] as string[] };
    let length = 0;
    for (const command of this.queue.waiting()) {
      if (batch.items.length === MAX_BATCH_ITEMS || length > MAX_BATCH_LENGTH) break;
      const item = this.#itemFor(command);
      if (item === undefined) {
        this.queue.settle(command);
        continue;
      }
      batch.commands.push(command);
      batch.items.push(item);
      length += item.length;
    }
    return batch;
  }

  #itemFor(command: Command): string | undefined {
    if (command.action === 'Cancel') return writeItem(command, undefined);
    const lease = this.context.registry.leaseOf(command.app, command.id);
    // After an outage, old news of an instance that has since died would give it a new lease there.
    return lease && lease.expiresAt > performance.now() ? writeItem(command, lease.info) : undefined;
  }

  /** Gives nothing if the batch should be sent again. */
  async #post(items: readonly string[], signal: AbortSignal): Promise<ItemResult[] | undefined> {
    const { http, nodeId, log } = this.context;
    this.#calledAt = performance.now();
    try {
      const json = writeBatch(items);
      const answer = await http.send(this.address, { method: 'POST', path: 'peerreplication/batch/', json });
      if (items.length > 0 && FINAL_REFUSALS.includes(answer.status)) {
        this.queue.dropped += items.length;
        log.warn(`The peer ${this.listed.url} refused a batch with ${answer.status}. Heartbeats will repair it.`);
        return [];
      }
      if (answer.status !== 200) throw new Error(describeRefusal(answer));
      const results = readResults(answer.body.toString());
      this.#enter(answer.headers[NODE_HEADER] === nodeId ? 'self' : 'up');
      return results;
    } catch (error) {
      if (!signal.aborted) this.#enter('down', messageOf(error));
      return undefined;
    }
  }

  #enter(state: PeerState, failure?: string): void {
    const { log } = this.context;
    if (state === 'up' && this.state !== 'up') log.log(`The peer ${this.listed.url} is up.`);
    if (state === 'down' && this.state !== 'down') log.warn(`The peer ${this.listed.url} is down: ${failure}`);
    if (state === 'up') this.lastContact = Date.now();
    this.state = state;
    this.failure = failure;
  }

  /** The answer to a heartbeat tells which of the two nodes has the older record. */
  #repair({ action, app, id }: Command, result: ItemResult | undefined): void {
    const { registry, log } = this.context;
    if (action !== 'Heartbeat' || !result || !registry.leaseOf(app, id)) return;
    if (result.status === 404) this.queue.add({ action: 'Register', app, id });
    try {
      if (result.newer?.app === app && result.newer.id === id) registry.register(result.newer);
    } catch (error) {
      log.warn(`A newer record from the peer ${this.listed.url} was refused: ${messageOf(error)}`);
    }
  }
}
