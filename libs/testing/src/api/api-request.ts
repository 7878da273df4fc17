import type { IncomingHttpHeaders } from 'node:http';
import { ACCESS_REVIEW, type Kind, KINDS } from '../store/kinds.js';

export type Verb = 'get' | 'list' | 'watch' | 'create' | 'update' | 'patch' | 'delete';

/** A request, in the terms in which RBAC sees it. */
export interface ApiRequest {
  readonly verb: Verb;
  /** Such as `configmaps`; the path, for a request that names no known resource. */
  readonly resource: string;
  readonly namespace: string | undefined;
  /** From the path, or from the `metadata.name` field selector of a list or watch. */
  readonly name: string | undefined;
  readonly query: Readonly<Record<string, string>>;
  /** The bearer token that it carried. */
  readonly token: string | undefined;
  /** When it arrived, as `Date.now()`. */
  readonly at: number;
}

const PATH =
  /^\/(?:api|apis\/(?<group>[^/]+))\/v1(?:\/namespaces\/(?<namespace>[^/]+))?\/(?<resource>[^/]+)(?:\/(?<name>[^/]+))?\/?$/;
const SELECTED_NAME = /(?:^|,)metadata\.name==?([^,]+)/;
const WRITES: Readonly<Record<string, Verb>> = { POST: 'create', PUT: 'update', PATCH: 'patch', DELETE: 'delete' };

export function parseRequest(
  method: string,
  target: string,
  headers: IncomingHttpHeaders,
): { request: ApiRequest; kind: Kind | undefined } {
  const { pathname, searchParams } = new URL(`http://api${target}`);
  const { group = '', namespace, resource = pathname, name } = PATH.exec(decodeURI(pathname))?.groups ?? {};
  const kind = [...KINDS, ACCESS_REVIEW].find(
    (known) => known.resource === resource && known.group === group && (known.namespaced || namespace === undefined),
  );
  const query = Object.fromEntries(searchParams);
  const watches = query.watch !== undefined && !/^(0|false)$/i.test(query.watch);
  const readsMany = watches ? 'watch' : 'list';
  const request: ApiRequest = {
    verb: WRITES[method] ?? (kind && name === undefined ? readsMany : 'get'),
    resource: kind ? resource : pathname,
    namespace,
    name: name ?? SELECTED_NAME.exec(query.fieldSelector ?? '')?.[1],
    query,
    token: /^Bearer (.+)$/i.exec(headers.authorization ?? '')?.[1],
    at: Date.now(),
  };
  return { request, kind };
}
