import type { Collection } from '../store/collection.js';
import type { Fields, Manifest } from '../store/manifest.js';
import type { ApiRequest } from './api-request.js';
import { selectorOf } from './selectors.js';
import { Refusal, tooLarge } from './status.js';

/** What a `continue` token holds: every page shows the objects as they were when the first was served. */
interface Cursor {
  readonly version: number;
  readonly after: string;
}

const EXPIRED_TOKEN =
  'The provided continue parameter is too old to display a consistent list result. You can start a new list ' +
  'without the continue parameter.';

/** The `resourceVersion` of a request, or 0 for "any". */
export function askedVersion({ query: { resourceVersion = '' } }: ApiRequest): number {
  if (/^\d*$/.test(resourceVersion)) return Number(resourceVersion);
  throw new Refusal(400, `invalid resource version: ${JSON.stringify(resourceVersion)}`);
}

export function metadataOf({ metadata }: Manifest): Fields {
  return { kind: 'PartialObjectMetadata', apiVersion: 'meta.k8s.io/v1', metadata };
}

export function list(collection: Collection, request: ApiRequest, metadataOnly: boolean): Fields {
  const { query } = request;
  const { version, after } = query.continue ? decode(query.continue) : { version: collection.version, after: '' };
  if (version < collection.oldestVersion) throw new Refusal(410, EXPIRED_TOKEN);
  if (askedVersion(request) > collection.version) throw tooLarge(askedVersion(request), collection.version);

  const remaining = collection.select(selectorOf(request), version).filter(([key]) => key > after);
  // The real server answers version 0 from its cache, which knows no pages.
  const limit = query.resourceVersion !== '0' && Number(query.limit) > 0 ? Number(query.limit) : Infinity;
  const page = remaining.slice(0, limit);
  const more = remaining.length - page.length;
  const metadata = {
    resourceVersion: String(version),
    continue: more > 0 ? encode({ version, after: page.at(-1)?.[0] ?? '' }) : undefined,
    remainingItemCount: more > 0 && !query.labelSelector && !query.fieldSelector ? more : undefined,
  };
  const { kind, apiVersion } = metadataOnly
    ? { kind: 'PartialObjectMetadata', apiVersion: 'meta.k8s.io/v1' }
    : collection.kind;
  const items = page.map(([, object]) =>
    metadataOnly ? metadataOf(object) : { ...object, kind: undefined, apiVersion: undefined },
  );
  return { kind: `${kind}List`, apiVersion, metadata, items };
}

function encode({ version, after }: Cursor): string {
  return Buffer.from(`${version}:${after}`).toString('base64url');
}

function decode(token: string): Cursor {
  const [, version, after] = /^(\d+):(.+)$/.exec(Buffer.from(token, 'base64url').toString()) ?? [];
  if (after === undefined) throw new Refusal(400, 'invalid continue token: continue key is not valid');
  return { version: Number(version), after };
}
