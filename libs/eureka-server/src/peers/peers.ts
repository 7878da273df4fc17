import { setTimeout as delay } from 'node:timers/promises';
import { parseAddress, type ServerAddress } from 'nest-cloud-kubernetes/eureka/internal';
import type { Command } from '../registry/commands.js';
import { syncAtBoot } from './boot-sync.js';
import { Peer, type PeerContext } from './peer.js';

const MAX_FLUSH_MS = 1000;
const FLUSH_POLL_MS = 20;

/** The other nodes: a full mesh, in which each write travels one hop. */
export class Peers {
  readonly #peers: readonly Peer[];

  constructor(
    addresses: readonly ServerAddress[],
    private readonly context: PeerContext,
  ) {
    const { myUrl } = context.settings;
    const byUrl = new Map(addresses.map((address) => [address.url, address]));
    if (myUrl) byUrl.delete(parseAddress(myUrl, 'eureka.server.my-url').url);
    this.#peers = Array.from(byUrl.values(), (address) => new Peer(address, context));
  }

  get others(): Peer[] {
    return this.#peers.filter(({ state }) => state !== 'self');
  }

  replicate(command: Command): void {
    for (const peer of this.#peers) if (peer.state !== 'self') peer.queue.add(command);
  }

  sync(signal: AbortSignal): Promise<void> {
    return syncAtBoot(this.#peers, this.context, signal);
  }

  async keepReplicating(signal: AbortSignal): Promise<void> {
    await Promise.all(this.#peers.map((peer) => peer.keepReplicating(signal)));
  }

  /** Gives the last writes a moment to leave. The timer holds the process, since its server has closed by now. */
  async flush(): Promise<void> {
    const deadline = performance.now() + MAX_FLUSH_MS;
    const isPending = ({ state, queue }: Peer): boolean => state === 'up' && queue.size > 0;
    while (this.#peers.some(isPending) && performance.now() < deadline) await delay(FLUSH_POLL_MS);
  }
}
