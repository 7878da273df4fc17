import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { type DiscoveryClient, type Log, messageOf, withoutRepeats } from 'nest-cloud-kubernetes/core/internal';
import { type ClientSettings, EurekaHttp, repeat, serversByZone } from 'nest-cloud-kubernetes/eureka/internal';
import { Bridge } from './bridge/bridge.js';
import { Documents } from './encoding/documents.js';
import type { Access } from './http/access.js';
import { Peers } from './peers/peers.js';
import { Catalog } from './registry/catalog.js';
import { Commands } from './registry/commands.js';
import { Delta } from './registry/delta.js';
import { Evictor } from './registry/evictor.js';
import { Registry } from './registry/registry.js';
import type { DashboardSettings, ServerSettings } from './settings.js';
import { WarmUp } from './warm-up.js';

// Each pruning makes the delta's readers wait for some pages, so it is not done for each change.
const MAX_PRUNE_INTERVAL_MS = 2000;

export interface NodeContext {
  readonly settings: ServerSettings;
  readonly client: ClientSettings;
  readonly dashboard: DashboardSettings;
  readonly discovery: DiscoveryClient;
  /** The current rules, which follow a rotated Secret. */
  readonly access: () => Access;
  readonly log: Log;
}

/** One registry: its parts, and the work that they do in the background. */
export class EurekaNode {
  readonly id = randomUUID();
  readonly startedAt = Date.now();
  readonly warmUp = new WarmUp();
  readonly dashboard: DashboardSettings;
  readonly settings: ServerSettings;
  readonly access: () => Access;
  readonly log: Log;
  readonly registry: Registry;
  readonly documents: Documents;
  readonly commands: Commands;
  readonly evictor: Evictor;
  readonly peers: Peers;
  readonly bridge: Bridge | undefined;
  readonly #http: EurekaHttp;
  readonly #stop = new AbortController();

  constructor({ settings, client, dashboard, discovery, access, log }: NodeContext) {
    this.settings = settings;
    this.dashboard = dashboard;
    this.access = access;
    this.log = withoutRepeats(log);
    const catalog = new Catalog(new Delta(settings.retentionTimeInMSInDeltaQueue, settings.limits.instances));
    const registry = (this.registry = new Registry(catalog, settings.limits));
    this.documents = new Documents(catalog);
    this.evictor = new Evictor(registry, settings, log);
    this.bridge = settings.bridge.enabled ? new Bridge(discovery, registry, settings, this.log) : undefined;
    const http = (this.#http = new EurekaHttp(client));
    const authorization = (): string | undefined => access().authorization;
    const context = { nodeId: this.id, registry, http, settings, authorization, log: withoutRepeats(log) };
    this.peers = new Peers(serversByZone(client).flat(), context);
    this.commands = new Commands(registry, settings.syncWhenTimestampDiffers, (write) => this.peers.replicate(write));
    // Every loop listens to it, and there is one for each peer.
    setMaxListeners(0, this.#stop.signal);
  }

  /** Call once the server listens, since the node finds itself among its peers by calling them. */
  start(): void {
    const { signal } = this.#stop;
    const { evictionIntervalTimerInMs, retentionTimeInMSInDeltaQueue } = this.settings;
    const pruneMs = Math.min(MAX_PRUNE_INTERVAL_MS, retentionTimeInMSInDeltaQueue);
    Promise.all([
      this.#fillThenBridge(signal),
      this.peers.keepReplicating(signal),
      repeat(() => this.evictor.sweep().then(() => true), evictionIntervalTimerInMs, signal),
      repeat(() => this.registry.catalog.delta.prune().then(() => true), pruneMs, signal),
    ]).catch((error: unknown) => this.log.error(`The registry's background work failed: ${messageOf(error)}`));
  }

  async close(): Promise<void> {
    await this.peers.flush();
    this.#stop.abort();
    await this.#http.close();
  }

  async #fillThenBridge(signal: AbortSignal): Promise<void> {
    await Promise.all([this.peers.sync(signal), this.bridge?.fill()]);
    this.warmUp.end();
    await this.bridge?.keepBridging(signal);
  }
}
