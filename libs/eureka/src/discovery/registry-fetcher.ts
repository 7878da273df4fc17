import { type Log, messageOf } from 'nest-cloud-kubernetes/core/internal';
import { Subject } from 'rxjs';
import { repeat } from '../repeat.js';
import type { ClientSettings } from '../settings.js';
import { segment } from '../transport/eureka-http.js';
import type { ServerList } from '../transport/server-list.js';
import { type Applications, readApplications } from '../wire/read-applications.js';
import { keepForgotten } from './forgotten.js';
import { RegistryCopy } from './registry-copy.js';

// The hash only counts statuses, so it misses one instance replacing another. Hence a full fetch whenever a change
// may have been missed: after nearly the 180 s that a delta covers, from another server, and now and then anyway.
const MAX_DELTA_GAP_MS = 150_000;
const MEAN_COPY_LIFE_MS = 3_600_000;

/** Keeps a copy of the registry current, and keeps the last good one when it cannot. */
export class RegistryFetcher {
  /** After each attempt, whatever came of it. */
  readonly attempted = new Subject<void>();
  readonly counts = { full: 0, delta: 0, failed: 0 };
  copy: RegistryCopy | undefined;
  /** Why the latest fetch failed, until one succeeds. */
  failure: string | undefined;
  readonly #stop = new AbortController();
  #loop: Promise<void> | undefined;
  #fetchedAt = -Infinity;
  #copyExpiresAt = -Infinity;
  #source: string | undefined;

  constructor(
    private readonly servers: ServerList,
    private readonly settings: ClientSettings,
    private readonly log: Log,
  ) {}

  get ageMs(): number | undefined {
    return this.copy && performance.now() - this.#fetchedAt;
  }

  /** The first question starts the fetching, since one may come from a factory, before any of Nest's hooks. */
  start(): void {
    const { signal } = this.#stop;
    this.#loop ??= repeat(() => this.#attempt(signal), this.settings.registryFetchIntervalSeconds * 1000, signal);
  }

  async stop(): Promise<void> {
    this.#stop.abort();
    this.attempted.complete();
    await this.#loop;
  }

  async #attempt(signal: AbortSignal): Promise<boolean> {
    try {
      const delta = await this.#fetchDelta();
      if (delta && this.servers.currentUrl === this.#source && this.copy?.apply(delta)) this.counts.delta++;
      else await this.#fetchAll(delta);
      this.copy?.dropOverdue();
      if (this.failure) this.log.log(`Fetching the registry works again, from ${this.#source}`);
      this.#fetchedAt = performance.now();
      this.failure = undefined;
    } catch (error) {
      if (signal.aborted) return false;
      this.counts.failed++;
      this.failure = messageOf(error);
      this.log.warn(`Cannot fetch the registry${this.copy ? ', so the last good copy stays' : ''}. ${this.failure}`);
    }
    this.attempted.next();
    return this.failure === undefined;
  }

  async #fetchDelta(): Promise<Applications | undefined> {
    const { disableDelta, registryRefreshSingleVipAddress } = this.settings;
    if (!this.copy || disableDelta || registryRefreshSingleVipAddress) return undefined;
    const now = performance.now();
    if (now - this.#fetchedAt > MAX_DELTA_GAP_MS || now > this.#copyExpiresAt) return undefined;
    return this.#get('apps/delta', 403, 404);
  }

  async #fetchAll(delta: Applications | undefined): Promise<void> {
    const vip = this.settings.registryRefreshSingleVipAddress;
    const registry = await this.#get(vip ? `vips/${segment(vip)}` : 'apps/');
    this.#source = this.servers.currentUrl;
    const copy = await RegistryCopy.of(registry?.instances ?? []);
    if (this.copy) await keepForgotten(this.copy, copy, { delta, afterOutage: this.failure !== undefined });
    this.copy = copy;
    this.#copyExpiresAt = performance.now() + MEAN_COPY_LIFE_MS * (0.5 + Math.random());
    this.counts.full++;
  }

  /** Gives nothing for one of the `declined` statuses. */
  async #get(path: string, ...declined: number[]): Promise<Applications | undefined> {
    const { fetchRemoteRegionsRegistry: regions, clientDataAccept } = this.settings;
    const list = await this.servers.call({
      method: 'GET',
      path: regions ? `${path}?regions=${encodeURIComponent(regions)}` : path,
      headers: { 'x-eureka-accept': clientDataAccept },
      accept: [200, ...declined],
      read: ({ status, body }) => (status === 200 ? readApplications(body) : undefined),
    });
    if (list?.flaw) this.log.warn(`An instance in the registry is unreadable, and is left out: ${list.flaw}.`);
    return list;
  }
}
