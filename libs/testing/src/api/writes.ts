import type { Collection } from '../store/collection.js';
import type { Kind } from '../store/kinds.js';
import { type Fields, isFields, type Manifest } from '../store/manifest.js';
import type { ApiRequest } from './api-request.js';
import { alreadyExists, conflict, detailsOf, invalid, notFound, Refusal } from './status.js';
import { validated } from './validation.js';

// For these kinds, the real server takes an update of an absent object as its creation.
const CREATED_BY_UPDATE = ['Lease', 'Service'];

export function existing(collection: Collection, { name = '', namespace }: ApiRequest): Manifest {
  const object = collection.get(name, namespace);
  if (!object) throw notFound(collection.kind, name);
  return object;
}

export function create(collection: Collection, { namespace }: ApiRequest, body: Fields): Manifest {
  const object = validated(collection.kind, body, namespace);
  if (collection.get(object.metadata.name, namespace)) throw alreadyExists(collection.kind, object.metadata.name);
  return collection.put(object, namespace);
}

export function update(collection: Collection, request: ApiRequest, body: Fields): Manifest {
  const { kind } = collection;
  const object = validated(kind, body, request.namespace);
  const { name, resourceVersion, uid } = object.metadata;
  if (name !== request.name) {
    throw new Refusal(400, `the name of the object (${name}) does not match the name on the URL (${request.name})`);
  }
  const current = collection.get(name, request.namespace);
  if (!current && !CREATED_BY_UPDATE.includes(kind.kind)) throw notFound(kind, name);
  checkUid(kind, name, uid, current);
  if (current && kind.kind === 'Lease' && !resourceVersion) {
    throw invalid(kind, name, 'metadata.resourceVersion', 'Invalid value: 0: must be specified for an update');
  }
  if (current) checkVersion(kind, resourceVersion, current);
  return collection.put(object, request.namespace);
}

export function patch(collection: Collection, request: ApiRequest, body: Fields): Manifest {
  return update(collection, request, merged(existing(collection, request), body));
}

export function remove(collection: Collection, request: ApiRequest, { preconditions }: Fields): Fields {
  const object = existing(collection, request);
  const { name, namespace, uid } = object.metadata;
  if (isFields(preconditions)) {
    checkUid(collection.kind, name, preconditions.uid, object);
    checkVersion(collection.kind, preconditions.resourceVersion, object);
  }
  collection.delete(name, namespace);
  if (object.kind === 'Service' || object.kind === 'Pod') return object;
  const details = { ...detailsOf(collection.kind, name), uid };
  return { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Success', details };
}

function checkUid(kind: Kind, name: string, expected: unknown, current: Manifest | undefined): void {
  const uid = (current?.metadata.uid ?? '') as string;
  if (typeof expected !== 'string' || expected === '' || expected === uid) return;
  throw conflict(kind, name, `Precondition failed: UID in precondition: ${expected}, UID in object meta: ${uid}`);
}

function checkVersion(kind: Kind, expected: unknown, { metadata }: Manifest): void {
  if (expected && expected !== metadata.resourceVersion) throw conflict(kind, metadata.name);
}

/** JSON merge patch (RFC 7386): objects merge, `null` removes, and all else replaces. */
function merged(target: unknown, changes: Fields): Fields {
  const fields = new Map(Object.entries(isFields(target) ? target : {}));
  for (const [key, value] of Object.entries(changes)) {
    if (value === null) fields.delete(key);
    else fields.set(key, isFields(value) ? merged(fields.get(key), value) : value);
  }
  return Object.fromEntries(fields);
}
