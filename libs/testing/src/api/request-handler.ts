import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from 'nest-cloud-kubernetes/core/internal';
import type { FaultPlan } from '../faults/fault-plan.js';
import type { Exchange } from '../network/exchange.js';
import type { Collection } from '../store/collection.js';
import { ACCESS_REVIEW, type Kind, KINDS } from '../store/kinds.js';
import { type Fields, isFields } from '../store/manifest.js';
import type { ObjectStore } from '../store/object-store.js';
import { type ApiRequest, parseRequest } from './api-request.js';
import { list, metadataOf } from './list.js';
import { type Access, permits } from './rbac.js';
import { forbidden, Refusal, unknownPath } from './status.js';
import { Watch } from './watch.js';
import { create, existing, patch, remove, update } from './writes.js';

const MAX_LOGGED_REQUESTS = 10_000;
// The real server's limit.
const MAX_BODY_BYTES = 3 * 1024 * 1024;
const VERSION = { major: '1', minor: '34', gitVersion: 'v1.34.0+embedded' };

/** A request's way: the log, staged faults, authentication, RBAC, and then its verb. */
export class RequestHandler {
  readonly requests: ApiRequest[] = [];
  readonly watches = new Set<Watch>();

  constructor(
    private readonly store: ObjectStore,
    private readonly plan: FaultPlan,
    private readonly user: string,
  ) {}

  async handle(exchange: Exchange): Promise<void> {
    try {
      const { request, kind } = parseRequest(exchange.method, exchange.target, exchange.headers);
      if (this.requests.push(request) > MAX_LOGGED_REQUESTS) this.requests.shift();
      const staged = this.plan.takeFailure(request);
      const body = await exchange.readBody(MAX_BODY_BYTES);
      if (this.plan.delayMs > 0) await delay(this.plan.delayMs, undefined, { signal: exchange.signal });
      exchange.signal.throwIfAborted();
      if (staged) throw staged;
      if (this.plan.token !== undefined && request.token !== this.plan.token) throw new Refusal(401, 'Unauthorized');
      if (body === undefined) throw new Refusal(413, `Request entity too large: limit is ${MAX_BODY_BYTES}`);
      this.#route(exchange, request, kind, body);
    } catch (error) {
      const refusal =
        error instanceof Refusal ? error : new Refusal(500, `Internal error occurred: ${messageOf(error)}`);
      if (!exchange.signal.aborted) reply(exchange, refusal.code, refusal.status, refusal.details?.retryAfterSeconds);
    }
  }

  #route(exchange: Exchange, request: ApiRequest, kind: Kind | undefined, body: string): void {
    if (request.resource === '/version') return reply(exchange, 200, VERSION);
    if (!kind) throw unknownPath();
    if (kind === ACCESS_REVIEW) return reply(exchange, 201, this.#review(parseBody(body)));
    if (!permits(this.plan.rules, request)) throw forbidden(kind, this.user, request);

    const collection = this.store.of(kind);
    const metadataOnly = exchange.headers.accept?.includes('as=PartialObjectMetadata') ?? false;
    if (request.verb === 'list') return reply(exchange, 200, list(collection, request, metadataOnly));
    if (request.verb === 'watch') {
      return new Watch({ collection, request, exchange, metadataOnly, plan: this.plan, open: this.watches }).start();
    }
    if (kind.namespaced && request.namespace === undefined) throw unknownPath();
    if (request.verb === 'get') {
      const object = existing(collection, request);
      return reply(exchange, 200, metadataOnly ? metadataOf(object) : object);
    }
    const isNew = request.verb === 'create' || !collection.get(request.name ?? '', request.namespace);
    reply(exchange, isNew ? 201 : 200, write(collection, request, exchange.headers['content-type'], body));
  }

  #review(review: Fields): Fields {
    const asked = isFields(review.spec) ? review.spec.resourceAttributes : undefined;
    if (!isFields(asked)) throw new Refusal(422, 'spec.resourceAttributes must be specified');
    const inOtherGroup = KINDS.some(
      ({ resource, group }) => resource === asked.resource && group !== (asked.group ?? ''),
    );
    const rules = this.plan.rules && inOtherGroup ? [] : this.plan.rules;
    const { kind, apiVersion } = ACCESS_REVIEW;
    return { ...review, kind, apiVersion, metadata: {}, status: { allowed: permits(rules, asked as Fields & Access) } };
  }
}

function write(collection: Collection, request: ApiRequest, contentType: string | undefined, body: string): Fields {
  // To ignore it would be to write what the client only meant to try.
  if (request.query.dryRun) throw new Refusal(400, 'the embedded API server does not serve dry runs');
  if (request.verb === 'delete') return remove(collection, request, parseBody(body || '{}'));
  const accepted = request.verb === 'patch' ? 'application/merge-patch+json' : 'application/json';
  if (!(contentType ?? 'application/json').startsWith(accepted)) {
    throw new Refusal(
      415,
      `the body of the request was in an unknown format - accepted media types include: ${accepted}`,
    );
  }
  if (request.verb === 'create') return create(collection, request, parseBody(body));
  return (request.verb === 'patch' ? patch : update)(collection, request, parseBody(body));
}

function parseBody(body: string): Fields {
  try {
    return { ...(JSON.parse(body) as Fields) };
  } catch (error) {
    throw new Refusal(400, `couldn't get version/kind; json parse error: ${messageOf(error)}`);
  }
}

function reply(exchange: Exchange, status: number, body: Fields, retryAfterSeconds?: unknown): void {
  const retry = typeof retryAfterSeconds === 'number' && { 'retry-after': String(retryAfterSeconds) };
  exchange.begin(status, { 'content-type': 'application/json', ...retry });
  exchange.write(`${JSON.stringify(body)}\n`);
  exchange.end();
}
