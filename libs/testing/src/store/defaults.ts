import { type Fields, isFields, type Manifest } from './manifest.js';

// Tests store malformed objects on purpose, so nothing here may rely on a field's shape.

/** Fills in and leaves out what the real server does when it stores an object. */
export function applyDefaults(object: Manifest, previous: Manifest | undefined, serial: number): void {
  dropEmpty(object.metadata, 'labels', 'annotations');
  if (object.kind === 'ConfigMap') dropEmpty(object, 'data', 'binaryData');
  if (object.kind === 'Secret') defaultSecret(object);
  if (object.kind === 'EndpointSlice') defaultSlice(object);
  if (object.kind === 'Service') defaultService(object, previous, serial);
}

function defaultSecret(secret: Manifest): void {
  secret.type ??= 'Opaque';
  if (isFields(secret.stringData)) {
    const plain = Object.entries(secret.stringData);
    const encoded = plain.map(([key, text]) => [key, Buffer.from(String(text)).toString('base64')]);
    secret.data = { ...(secret.data as Fields), ...Object.fromEntries(encoded) };
  }
  delete secret.stringData;
  dropEmpty(secret, 'data');
}

function defaultSlice(slice: Manifest): void {
  for (const port of entriesOf(slice.ports)) {
    port.name ??= '';
    port.protocol ??= 'TCP';
  }
  for (const endpoint of entriesOf(slice.endpoints)) endpoint.conditions ??= {};
  for (const field of ['ports', 'endpoints']) {
    if (slice[field] === undefined || isEmpty(slice[field])) slice[field] = null;
  }
}

function defaultService(service: Manifest, previous: Manifest | undefined, serial: number): void {
  const spec = (service.spec ??= {});
  service.status ??= { loadBalancer: {} };
  if (!isFields(spec)) return;
  spec.type ??= 'ClusterIP';
  spec.sessionAffinity ??= 'None';
  if (spec.sessionAffinity === 'ClientIP') spec.sessionAffinityConfig ??= { clientIP: { timeoutSeconds: 10_800 } };
  for (const port of entriesOf(spec.ports)) {
    port.protocol ??= 'TCP';
    port.targetPort ??= port.port;
    if (port.name === '') delete port.name;
  }
  dropEmpty(spec, 'ports', 'selector');
  if (spec.type === 'ExternalName') return;
  const allocated = (previous?.spec as Fields | undefined)?.clusterIP;
  spec.clusterIP ??= allocated ?? `10.96.${(serial >> 8) & 255}.${serial & 255}`;
  spec.clusterIPs ??= [spec.clusterIP];
}

function entriesOf(list: unknown): Fields[] {
  return Array.isArray(list) ? list.filter(isFields) : [];
}

function isEmpty(value: unknown): boolean {
  return typeof value === 'object' && Object.keys(value ?? {}).length === 0;
}

function dropEmpty(object: Fields, ...fields: string[]): void {
  for (const field of fields) if (isEmpty(object[field])) delete object[field];
}
