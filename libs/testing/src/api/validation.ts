import type { Kind } from '../store/kinds.js';
import { type Fields, isFields, type Manifest } from '../store/manifest.js';
import { invalid, Refusal } from './status.js';

const SUBDOMAIN = /^(?=.{1,253}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;
const MICRO_TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]\d\d:\d\d)$/;

/** Checks what clients are known to get wrong: names, namespaces and a Lease's fields. It is not the whole schema. */
export function validated(kind: Kind, body: Fields, namespace: string | undefined): Manifest {
  const metadata = isFields(body.metadata) ? body.metadata : {};
  const { name } = metadata;
  if (kind.kind === 'Lease' && isFields(body.spec)) checkTimes(body.spec);
  if (kind.namespaced && metadata.namespace && metadata.namespace !== namespace) {
    throw new Refusal(400, 'the namespace of the provided object does not match the namespace sent on the request');
  }
  if (typeof name !== 'string' || name === '') {
    throw invalid(kind, '', 'metadata.name', 'Required value: name or generateName is required');
  }
  if (!SUBDOMAIN.test(name)) {
    const rule = "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.'";
    throw invalid(kind, name, 'metadata.name', `Invalid value: "${name}": ${rule}`);
  }
  const seconds = kind.kind === 'Lease' && isFields(body.spec) ? body.spec.leaseDurationSeconds : undefined;
  if (typeof seconds === 'number' && seconds <= 0) {
    throw invalid(kind, name, 'spec.leaseDurationSeconds', `Invalid value: ${seconds}: must be greater than 0`);
  }
  return body as Manifest;
}

function checkTimes({ acquireTime, renewTime, leaseDurationSeconds }: Fields): void {
  const unreadable = (why: string): Refusal =>
    new Refusal(400, `Lease in version "v1" cannot be handled as a Lease: ${why}`);
  for (const time of [acquireTime, renewTime]) {
    if (time == null || (typeof time === 'string' && MICRO_TIME.test(time))) continue;
    throw unreadable(`parsing time ${JSON.stringify(time)} as "2006-01-02T15:04:05.000000Z07:00"`);
  }
  if (leaseDurationSeconds != null && !Number.isInteger(leaseDurationSeconds)) {
    throw unreadable('json: cannot unmarshal into Go struct field LeaseSpec.spec.leaseDurationSeconds of type int32');
  }
}
