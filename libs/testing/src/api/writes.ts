import type { Collection } from '../store/collection.js';
import { type Fields, isFields, type Manifest } from '../store/manifest.js';
import type { ApiRequest } from './api-request.js';
import { alreadyExists, conflict, detailsOf, notFound, Refusal } from './status.js';
import { validated } from './validation.js';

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
  const object = validated(collection.kind, body, request.namespace);
  const { name, resourceVersion } = object.metadata;
  if (name !== request.name) {
    throw new Refusal(400, `the name of the object (${name}) does not match the name on the URL (${request.name})`);
  }
  const current = existing(collection, request).metadata.resourceVersion;
  if (resourceVersion && resourceVersion !== current) throw conflict(collection.kind, name);
  return collection.put(object, request.namespace);
}

export function patch(collection: Collection, request: ApiRequest, body: Fields): Manifest {
  return update(collection, request, merged(existing(collection, request), body));
}

export function remove(collection: Collection, request: ApiRequest): Fields {
  const object = existing(collection, request);
  const { name, namespace, uid } = object.metadata;
  collection.delete(name, namespace);
  if (object.kind === 'Service' || object.kind === 'Pod') return object;
  const details = { ...detailsOf(collection.kind, name), uid };
  return { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Success', details };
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
