import { setImmediate as nextTurn } from 'node:timers/promises';
import type { NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import { type ApiCall, type ApiClient, parseAnswer } from '../api/api-client.js';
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
// A list's own metadata comes before its items.
const PAGE_TOKEN = /^\{[^{}]*"metadata":\{[^{}]*"continue":"([^"\\]+)"/;
const HEAD_LENGTH = 2048;
// Seconds. HTTP/2 finds a dead connection by PING; on HTTP/1.1 only the missing end of a short watch shows one.
const LONG_WATCH = { least: 240, spread: 50 };
const SHORT_WATCH = { least: 8, spread: 4 };
const WATCH_GRACE_MS = 3000;

/** The two phases of the protocol, and the resource version that joins them. */
export class Feed {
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
    for (let pending = this.#fetchPage(limit, undefined); ;) {
      const text = await pending;
      // The next page is asked for before this one is parsed, so that the server works while we do.
      const [, foreseen] = PAGE_TOKEN.exec(text.slice(0, HEAD_LENGTH)) ?? [];
      if (foreseen) pending = this.#fetchPage(limit, foreseen);
      await nextTurn();
      const { metadata, items } = parseAnswer<List | null>(text) ?? {};
      if (!metadata?.resourceVersion) throw malformed('a list without a resource version');
      yield { type: 'page', objects: items ?? [] };
      if (!metadata.continue) {
        this.version = metadata.resourceVersion;
        break;
      }
      if (metadata.continue !== foreseen) pending = this.#fetchPage(limit, metadata.continue);
    }
    this.hasListed = true;
    yield { type: 'listed' };
  }

  #fetchPage(limit: string | undefined, token: string | undefined): Promise<string> {
    const text = this.api.text({ ...this.#call, verb: 'list', query: { ...this.#call.query, limit, continue: token } });
    // It may fail before anyone awaits it.
    text.catch(() => {});
    return text;
  }
}
