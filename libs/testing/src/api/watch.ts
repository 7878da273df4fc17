import type { FaultPlan } from '../faults/fault-plan.js';
import type { Exchange } from '../network/exchange.js';
import type { Change, Collection } from '../store/collection.js';
import type { Fields, Manifest } from '../store/manifest.js';
import type { ApiRequest } from './api-request.js';
import { EventStream } from './event-stream.js';
import { askedVersion, metadataOf } from './list.js';
import { type Selector, selectorOf } from './selectors.js';
import { tooOld } from './status.js';

// Both as on the real server.
const BOOKMARK_INTERVAL_MS = 60_000;
const DEFAULT_TIMEOUT_SECONDS = 1800;

export interface WatchContext {
  readonly collection: Collection;
  readonly request: ApiRequest;
  readonly exchange: Exchange;
  readonly metadataOnly: boolean;
  readonly plan: FaultPlan;
  /** A watch is in here for as long as its response is open. */
  readonly open: Set<Watch>;
}

export class Watch {
  readonly #context: WatchContext;
  readonly #matches: Selector;
  readonly #from: number;
  readonly #stream: EventStream;
  readonly #timers: NodeJS.Timeout[] = [];
  #silent = false;

  /** Throws the refusals that come as an HTTP status. */
  constructor(context: WatchContext) {
    const { collection, request, exchange, plan } = context;
    this.#context = context;
    this.#matches = selectorOf(request);
    this.#from = askedVersion(request);
    if (this.#expired && plan.expiredAs === 'status') throw tooOld(this.#from, collection.oldestVersion);
    this.#stream = new EventStream(exchange, () => plan.pieceBytes);
  }

  start(): void {
    const { collection, request, exchange, plan, open } = this.#context;
    if (this.#expired) this.#send('ERROR', tooOld(this.#from, collection.oldestVersion).status);
    if (this.#expired || plan.endsWatchesAtOnce) return this.end();

    open.add(this);
    exchange.onClose(() => this.#forget());
    this.#catchUp();
    collection.listeners.add(this.#onChange);
    const seconds = Math.min(Number(request.query.timeoutSeconds) || DEFAULT_TIMEOUT_SECONDS, 86_400);
    const timeOut = (): void => {
      this.sendBookmark();
      this.end();
    };
    this.#timers.push(
      setTimeout(timeOut, seconds * 1000).unref(),
      setInterval(() => this.sendBookmark(), BOOKMARK_INTERVAL_MS).unref(),
    );
  }

  sendBookmark(annotations?: Fields): void {
    const { collection, request } = this.#context;
    if (request.query.allowWatchBookmarks !== 'true') return;
    const { kind, apiVersion } = collection.kind;
    this.#send('BOOKMARK', {
      kind,
      apiVersion,
      metadata: { resourceVersion: String(collection.version), annotations },
    });
  }

  sendLine(line: string): void {
    if (!this.#silent) this.#stream.send(line);
  }

  silence(): void {
    this.#silent = true;
    this.#context.collection.listeners.delete(this.#onChange);
    this.#timers.forEach(clearTimeout);
  }

  end(): void {
    if (this.#silent) return;
    this.#forget();
    this.#stream.end();
  }

  reset(): void {
    this.#forget();
    this.#context.exchange.reset();
  }

  get #streamsList(): boolean {
    return this.#context.request.query.sendInitialEvents === 'true';
  }

  get #expired(): boolean {
    return this.#from > 0 && this.#from < this.#context.collection.oldestVersion && !this.#streamsList;
  }

  #catchUp(): void {
    const { collection } = this.#context;
    if (this.#from > 0 && !this.#streamsList) return collection.changesAfter(this.#from).forEach(this.#onChange);
    for (const [, object] of collection.select(this.#matches)) this.#sendObject('ADDED', object);
    if (this.#streamsList) this.sendBookmark({ 'k8s.io/initial-events-end': 'true' });
  }

  // An object that enters or leaves the selection is added or deleted, as far as this watch can tell.
  readonly #onChange = ({ version, before, after }: Change): void => {
    if (version <= this.#from) return;
    const wasIn = before !== undefined && this.#matches(before);
    if (after && this.#matches(after)) return this.#sendObject(wasIn ? 'MODIFIED' : 'ADDED', after);
    if (!wasIn) return;
    this.#sendObject('DELETED', { ...before, metadata: { ...before.metadata, resourceVersion: String(version) } });
  };

  #sendObject(type: string, object: Manifest): void {
    this.#send(type, this.#context.metadataOnly ? metadataOf(object) : object);
  }

  #send(type: string, object: Fields): void {
    this.sendLine(JSON.stringify({ type, object }));
  }

  #forget(): void {
    this.silence();
    this.#context.open.delete(this);
  }
}
