import { backoffMs, messageOf, NestCloudError, pause } from 'nest-cloud-kubernetes/core/internal';
import type { ApiCall, ApiClient } from '../api/api-client.js';
import { KubernetesApiError, malformed } from '../api/api-error.js';
import { type Access, type ApiObject, READ, type Resource } from '../api/resources.js';
import { EventDecoder } from './event-decoder.js';

/** Which objects to follow. */
export interface Selection {
  readonly resource: Resource;
  /** Unset for all namespaces. */
  readonly namespace?: string | undefined;
  readonly name?: string | undefined;
  readonly labelSelector?: string | undefined;
  /** The rule that a 403 asks for, if it is not the least that this selection needs. */
  readonly access?: Access;
  /** Being refused from the start is no fault: it is not logged, and seldom tried again. */
  readonly expectsForbidden?: boolean;
}

/** A list comes as `relist`, its pages, then `listed`; only then is it whole. */
export type Change =
  | { readonly type: 'relist' | 'listed' | 'contact' }
  | { readonly type: 'page'; readonly objects: readonly ApiObject[] }
  | { readonly type: 'put' | 'remove'; readonly object: ApiObject }
  | { readonly type: 'failure'; readonly error: NestCloudError };

interface List {
  readonly metadata?: { readonly resourceVersion?: string; readonly continue?: string };
  readonly items?: readonly ApiObject[] | null;
}

const PAGE_SIZE = '500';
// Low enough that a change shows well within 15 s of the server's return.
const BACKOFF = { initialMs: 250, maxMs: 6000 };
// A watch that ends sooner counts as a failure, or the loop could spin.
const HEALTHY_WATCH_MS = 2000;
// Seconds. HTTP/2 finds a dead connection by PING; on HTTP/1.1 only the missing end of a short watch shows one.
const LONG_WATCH = { least: 240, spread: 50 };
const SHORT_WATCH = { least: 8, spread: 4 };
const WATCH_GRACE_MS = 3000;
const EXPECTED_REFUSAL_PAUSE_MS = 300_000;

/** The one list-and-watch loop. It never throws, and ends only on `signal`. */
export async function* listAndWatch(api: ApiClient, selection: Selection, signal: AbortSignal): AsyncGenerator<Change> {
  const feed = new Feed(api, selection, signal);
  let failures = 0;
  let relists = 0;
  while (!signal.aborted) {
    let error: NestCloudError | undefined;
    let watchedSince = Infinity;
    try {
      if (feed.version === undefined) yield* feed.list();
      for await (const change of feed.watch()) {
        watchedSince = Math.min(watchedSince, performance.now());
        yield change;
      }
    } catch (cause) {
      error = cause instanceof NestCloudError ? cause : malformed(`something unexpected (${messageOf(cause)})`);
    }
    if (signal.aborted) return;
    if (performance.now() - watchedSince >= HEALTHY_WATCH_MS) {
      failures = relists = 0;
      if (!error) continue;
    }
    error ??= new NestCloudError(
      'KUBERNETES_UNREACHABLE',
      'The Kubernetes API server ends watches as soon as they start.',
    );
    // An event that could not be read is a change that was missed.
    const mustRelist =
      (error instanceof KubernetesApiError && error.expired) || error.code === 'KUBERNETES_BAD_RESPONSE';
    if (mustRelist) feed.version = undefined;
    yield { type: 'failure', error };
    if (selection.expectsForbidden && !feed.hasListed && error.code === 'KUBERNETES_FORBIDDEN') {
      await pause(EXPECTED_REFUSAL_PAUSE_MS, signal);
    }
    // Counted apart, so that the relist which ends an outage does not wait as long as the outage's last retry.
    const backoff = backoffMs(mustRelist ? ++relists : ++failures, BACKOFF);
    await pause(error instanceof KubernetesApiError ? error.retryAfterMs + backoff : backoff, signal);
  }
}

/** The two phases of the protocol, and the resource version that joins them. */
class Feed {
  version: string | undefined;
  hasListed = false;
  readonly #call: Omit<ApiCall, 'verb'>;

  constructor(
    private readonly api: ApiClient,
    { resource, namespace, name, labelSelector, access }: Selection,
    signal: AbortSignal,
  ) {
    this.#call = {
      access: access ?? { resource, namespace, verbs: READ, names: name === undefined ? undefined : [name] },
      // RBAC accepts this selector for a rule with `resourceNames`.
      query: { labelSelector, fieldSelector: name === undefined ? undefined : `metadata.name=${name}` },
      signal,
    };
  }

  async *list(): AsyncGenerator<Change> {
    try {
      yield* this.#pages(PAGE_SIZE);
    } catch (error) {
      // The page token expired, and the next one might as well.
      if (!(error instanceof KubernetesApiError && error.expired)) throw error;
      yield* this.#pages(undefined);
    }
  }

  async *watch(): AsyncGenerator<Change> {
    const { least, spread } = this.api.detectsSilence ? LONG_WATCH : SHORT_WATCH;
    const seconds = least + Math.floor(Math.random() * spread);
    const query = {
      ...this.#call.query,
      watch: 'true',
      allowWatchBookmarks: 'true',
      resourceVersion: this.version,
      timeoutSeconds: String(seconds),
    };
    const decoder = new EventDecoder();
    for await (const chunk of this.api.stream(
      { ...this.#call, verb: 'watch', query },
      seconds * 1000 + WATCH_GRACE_MS,
    )) {
      for (const { type, object } of decoder.decode(chunk)) {
        if (type === 'ERROR') throw new KubernetesApiError(object, 'watch', this.#call.access);
        this.version = (object as ApiObject).metadata?.resourceVersion ?? this.version;
        if (type === 'ADDED' || type === 'MODIFIED') yield { type: 'put', object };
        else if (type === 'DELETED') yield { type: 'remove', object };
      }
      yield { type: 'contact' };
    }
  }

  /** Without a resource version, which gives the newest state: time never runs backwards. */
  async *#pages(limit: string | undefined): AsyncGenerator<Change> {
    yield { type: 'relist' };
    let page: List | undefined;
    do {
      const query = { ...this.#call.query, limit, continue: page?.metadata?.continue };
      page = await this.api.request<List | undefined>({ ...this.#call, verb: 'list', query });
      if (!page?.metadata?.resourceVersion) throw malformed('a list without a resource version');
      yield { type: 'page', objects: page.items ?? [] };
    } while (page.metadata.continue);
    this.version = page.metadata.resourceVersion;
    this.hasListed = true;
    yield { type: 'listed' };
  }
}
