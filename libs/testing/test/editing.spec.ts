import { X509Certificate } from 'node:crypto';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { EmbeddedApiServer, selfSignedCertificate } from 'nest-cloud-kubernetes/testing';
import { eventually } from '../../../test/support/eventually.js';
import { rawApi } from '../../../test/support/raw-api.js';

let api: EmbeddedApiServer;
beforeEach(async () => {
  api = await EmbeddedApiServer.start();
});
afterEach(() => api.close());

test('an instance goes through the life of a pod', () => {
  api.addService('shop', { ports: { web: 80 }, spec: { selector: { app: 'shop' } } });
  const instance = api.addInstance('shop', { port: 3000, host: '::1', zone: 'a', labels: { track: 'canary' } });
  const slice = () => api.list<any>('EndpointSlice')[0];
  expect(slice()).toMatchObject({
    addressType: 'IPv6',
    ports: [{ name: 'web', port: 3000 }],
    endpoints: [{ addresses: ['::1'], zone: 'a', targetRef: { name: instance.podName }, conditions: { ready: true } }],
  });
  expect(api.get('Pod', instance.podName)?.metadata.labels).toEqual({ app: 'shop', track: 'canary' });

  instance.terminate();
  expect(slice().endpoints[0].conditions).toEqual({ ready: false, serving: true, terminating: true });
  instance.setReady(false);
  expect(slice().endpoints[0].conditions).toEqual({ ready: false, serving: false, terminating: true });
  instance.remove();
  instance.setReady(true);
  expect([...api.list('EndpointSlice'), ...api.list('Pod')]).toEqual([]);
});

test('hands out copies, keeps namespaces apart, and stores malformed objects as they are', () => {
  api.setConfigMap('a', { x: '1' });
  api.setConfigMap('a', { x: '2' }, { namespace: 'other' });
  api.get<any>('configmaps', 'a').data.x = 'changed';
  expect(api.list('ConfigMap')).toMatchObject([{ data: { x: '1' } }]);
  const malformed = { kind: 'EndpointSlice', metadata: { name: 'bad' }, ports: 'none', endpoints: [null] };
  expect(api.apply(malformed)).toMatchObject(malformed);
});

test('names what it cannot do', async () => {
  expect(() => api.list('Deployment')).toThrow(/holds no "Deployment"/);
  expect(() => api.apply({ kind: 'Pod' } as any)).toThrow(/metadata.name/);
  await expect(EmbeddedApiServer.start({ http2: true })).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' });
  await expect(EmbeddedApiServer.start({ port: api.port })).rejects.toMatchObject({ code: 'EADDRINUSE' });
  expect(() => api.faults.failNext({ status: 0 })).toThrow(/a status from 300 to 599/);
  const tried = await rawApi(api.options.client).send('POST', '/api/v1/nodes?dryRun=All', { metadata: { name: 'a' } });
  expect([tried.body.message, api.list('Node')]).toEqual([expect.stringContaining('dry runs'), []]);
});

test('serves 5,000 services to 500 watches', async () => {
  const client = rawApi(api.options.client);
  const path = '/apis/discovery.k8s.io/v1/endpointslices';
  const instances = Array.from({ length: 5000 }, (_, i) => api.addInstance(`s${i}`, { port: 80 }));
  const watched = instances.slice(0, 500);
  const watches = await Promise.all(
    watched.map((_, i) => client.watch(`${path}?labelSelector=kubernetes.io/service-name%3Ds${i}`)),
  );
  for (const instance of watched) instance.remove();
  for (const watch of watches) expect(await watch.events(2)).toMatchObject([{ type: 'ADDED' }, { type: 'DELETED' }]);
  expect((await client.get(`${path}?limit=500`)).body.metadata.remainingItemCount).toBe(4000);
}, 120_000);

test('a list, and a watch from its version, add up to the present', async () => {
  const client = rawApi(api.options.client);
  const edit = fc.record({
    name: fc.constantFrom('a', 'b', 'c'),
    tier: fc.constantFrom('in', 'out', 'gone'),
    n: fc.nat(2),
  });
  const path = '/api/v1/configmaps?labelSelector=tier%3Din';
  const versions = async () => {
    const { items, metadata } = (await client.get(path)).body;
    return { seen: new Map(items.map((item: any) => [item.metadata.name, item.metadata.resourceVersion])), metadata };
  };
  const property = fc.asyncProperty(fc.array(edit), async (edits) => {
    const { seen, metadata } = await versions();
    for (const { name, tier, n } of edits) {
      if (tier === 'gone') api.delete('ConfigMap', name);
      else api.setConfigMap(name, { n: String(n) }, { labels: { tier } });
    }
    const watch = await client.watch(`${path}&resourceVersion=${metadata.resourceVersion}`);
    api.faults.endWatches();
    await eventually(() => expect(watch.end).toBe('clean'));
    for (const { type, object } of await watch.events(0)) {
      expect(seen.has(object.metadata.name)).toBe(type !== 'ADDED');
      if (type === 'DELETED') seen.delete(object.metadata.name);
      else seen.set(object.metadata.name, object.metadata.resourceVersion);
    }
    expect(seen).toEqual((await versions()).seen);
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test('a certificate covers the given hosts and no others', () => {
  const property = fc.property(fc.ipV4(), fc.ipV6(), fc.domain(), (v4, v6, name) => {
    const certificate = new X509Certificate(selfSignedCertificate([v4, v6, name]).cert);
    expect([certificate.checkIP(v4), certificate.checkIP(v6), certificate.checkHost(name)]).toEqual([v4, v6, name]);
    expect(certificate.checkHost(`other.${name}`)).toBeUndefined();
    expect(certificate.verify(certificate.publicKey)).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test('bookmarks end a streaming list, and carry the latest version to the watches that allow them', async () => {
  const client = rawApi(api.options.client);
  api.setConfigMap('a', {});
  const streaming = await client.watch('/api/v1/configmaps?allowWatchBookmarks=true&sendInitialEvents=true');
  const plain = await client.watch('/api/v1/configmaps?');
  const { resourceVersion } = api.setSecret('elsewhere', {}).metadata;
  api.sendBookmarks();
  api.delete('ConfigMap', 'a');

  expect(await streaming.events(4)).toMatchObject([
    { type: 'ADDED' },
    { type: 'BOOKMARK', object: { metadata: { annotations: { 'k8s.io/initial-events-end': 'true' } } } },
    { type: 'BOOKMARK', object: { kind: 'ConfigMap', metadata: { resourceVersion } } },
    { type: 'DELETED' },
  ]);
  expect(await plain.events(2)).toMatchObject([{ type: 'ADDED' }, { type: 'DELETED' }]);
});
