import { randomUUID } from 'node:crypto';
import { drive } from '../drive.js';
import type { PlainApi } from '../plain-api.js';

const WRITERS = 16;

export function serviceName(index: number): string {
  return `service-${index}`;
}

/** Headless and without a selector, so that no controller or allocator takes part. */
export function serviceOf(name: string): object {
  const labels = { 'app.kubernetes.io/name': name, 'app.kubernetes.io/part-of': 'shop' };
  return {
    metadata: { name, labels },
    spec: { clusterIP: 'None', ports: [{ name: 'http', port: 80, targetPort: 8080 }] },
  };
}

/** As the EndpointSlice controller writes them. `block` keeps the addresses of different slices apart. */
export function sliceOf(service: string, name: string, block: number, size: number): { endpoints: object[] } {
  const endpoints = Array.from({ length: size }, (_, i) => ({
    addresses: [`10.${1 + (block >> 8)}.${block & 255}.${i + 1}`],
    conditions: { ready: true, serving: true, terminating: false },
    nodeName: `node-pool-a-${(block + i) % 200}`,
    zone: `europe-west1-${'abc'[i % 3]}`,
    targetRef: { kind: 'Pod', namespace: 'shop', name: `${service}-6d4cf56db6-${block}x${i}`, uid: randomUUID() },
  }));
  const metadata = { name, labels: { 'kubernetes.io/service-name': service } };
  return Object.assign({ metadata, addressType: 'IPv4', ports: [{ name: 'http', port: 8080 }] }, { endpoints });
}

export function createFleet(api: PlainApi, services: number): Promise<void> {
  return drive(services, WRITERS, async (index) => {
    await api.send('POST', 'services', serviceOf(serviceName(index)));
    await api.send('POST', 'endpointslices', sliceOf(serviceName(index), serviceName(index), index, 10));
  });
}
