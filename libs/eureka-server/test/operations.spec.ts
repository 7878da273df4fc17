import { gunzipSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from '@jest/globals';
import { Controller, Get } from '@nestjs/common';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { eventually } from '../../../test/support/eventually.js';
import { eurekaAt, instance, startRegistry } from '../../../test/support/eureka.js';
import { giveLocalhostTwoAddresses } from '../../../test/support/localhost.js';
import { describeUnless } from '../../../test/support/programs.js';

const XML = { accept: undefined, 'content-type': 'application/xml' };

@Controller()
class Own {
  @Get('own')
  own() {
    return 'mine';
  }
}

describe.each([
  ['Express', () => undefined],
  ['Fastify', () => new FastifyAdapter()],
])('on %s', (_, adapter) => {
  test("an instance lives its life under both base paths, beside the app's own routes", async () => {
    const { register, status, call, ids } = await startRegistry(
      {},
      { adapter: adapter(), controllers: [Own], beforeListen: (app) => app.setGlobalPrefix('api') },
    );
    expect((await register('orders', 'host:orders:1')).status).toBe(204);
    for (const path of ['apps', 'apps/', 'v2/apps/', 'v2/vips/orders'])
      expect(await ids(path)).toEqual(['host:orders:1']);
    expect(await call('PUT', 'apps/ORDERS/host:orders:1')).toMatchObject({ status: 200, text: '' });
    expect(await call('PUT', 'v2/apps/orders/host%3Aorders%3A1', '{}')).toMatchObject({ status: 200, text: '' });
    expect(await status('DELETE', 'apps/orders/host:orders:1')).toBe(200);
    expect(await call('PUT', 'apps/orders/host:orders:1')).toMatchObject({ status: 404, text: '' });
    expect([await status('DELETE', 'apps/orders/x'), await status('GET', 'apps/orders')]).toEqual([404, 404]);
    expect([await status('POST', 'apps'), await status('GET', 'nothing')]).toEqual([405, 404]);
    expect((await call('GET', '/api/own')).text).toBe('mine');
  });
});

test("JSON has Eureka's fields, order and types", async () => {
  const { register, json } = await startRegistry();
  expect(await json('apps')).toEqual({ applications: { versions__delta: '1', apps__hashcode: '', application: [] } });
  await register('orders', 'a', { lastDirtyTimestamp: 5, unheardOf: { nested: [] }, sid: 'na' });
  const [application] = (await json('apps')).applications.application;
  const stamp = expect.any(Number);
  expect(Object.entries(application.instance[0])).toEqual(
    Object.entries({
      instanceId: 'a',
      hostName: '127.0.0.1',
      app: 'ORDERS',
      ipAddr: '127.0.0.1',
      status: 'UP',
      overriddenStatus: 'UNKNOWN',
      port: { $: 8080, '@enabled': 'true' },
      securePort: { $: 7002, '@enabled': 'false' },
      countryId: 1,
      dataCenterInfo: { '@class': 'com.netflix.appinfo.InstanceInfo$DefaultDataCenterInfo', name: 'MyOwn' },
      leaseInfo: {
        renewalIntervalInSecs: 30,
        durationInSecs: 90,
        registrationTimestamp: stamp,
        lastRenewalTimestamp: stamp,
        evictionTimestamp: 0,
        serviceUpTimestamp: stamp,
      },
      metadata: { '@class': 'java.util.Collections$EmptyMap' },
      vipAddress: 'orders',
      isCoordinatingDiscoveryServer: 'false',
      lastUpdatedTimestamp: expect.stringMatching(/^\d+$/),
      lastDirtyTimestamp: '5',
      actionType: 'ADDED',
    }),
  );
  expect(await json('apps/orders')).toEqual({ application });
  for (const path of ['apps/orders/a', 'instances/a']) expect((await json(path)).instance.instanceId).toBe('a');
  const compact = (await json('apps/orders', { 'x-eureka-accept': 'compact' })).application.instance[0];
  expect([compact.vipAddress, compact.metadata, compact.leaseInfo]).toEqual(['orders', undefined, undefined]);
});

describeUnless(process.platform !== 'linux' && 'a second loopback address', 'on a localhost with two addresses', () => {
  test("Fastify's server for the second is a registry too", async () => {
    giveLocalhostTwoAddresses();
    const { port, register } = await startRegistry({}, { adapter: new FastifyAdapter(), host: 'localhost' });
    await register('orders', '1');
    expect(await eurekaAt(`http://127.0.0.2:${port}/eureka/`).ids()).toEqual(['1']);
  });
});

test('a body is read in the charset that it names, and without its byte order mark', async () => {
  const { call, json } = await startRegistry();
  const body = `\ufeff${JSON.stringify({ instance: instance('a', '1', { metadata: { city: 'Łódź' } }) })}`;
  const post = (bytes: Buffer, charset: string) =>
    call('POST', 'apps/a', bytes, { 'content-type': `application/json; charset=${charset}` });
  for (const [bytes, charset] of [
    [Buffer.from(body), 'utf-8'],
    [Buffer.from(body, 'utf16le'), 'UTF-16'],
  ] as const) {
    expect((await post(bytes, charset)).status).toBe(204);
    expect((await json('apps/a/1')).instance.metadata).toEqual({ city: 'Łódź' });
  }
  expect((await post(Buffer.from(body), 'unheard-of')).status).toBe(415);
});

test('XML is read, and written unless JSON is asked for', async () => {
  const { call, json } = await startRegistry();
  const body = `<?xml version="1.0" encoding="ISO-8859-1"?>
    <instance>
      <hostName>old-host</hostName><app>legacy</app><ipAddr>10.0.0.1</ipAddr>
      <overriddenstatus>OUT_OF_SERVICE</overriddenstatus><port enabled="false">81</port>
      <dataCenterInfo class="com.netflix.appinfo.MyDataCenterInfo"><name>MyOwn</name></dataCenterInfo>
      <metadata><a__b>007</a__b><constructor>é &amp; <![CDATA[<b>]]></constructor><blank/></metadata>
    </instance>`;
  const latin1 = { 'content-type': 'text/xml; charset=ISO-8859-1' };
  expect((await call('POST', 'apps/legacy', Buffer.from(body, 'latin1'), latin1)).status).toBe(204);
  expect((await json('instances/old-host')).instance).toMatchObject({
    status: 'OUT_OF_SERVICE',
    port: { $: 81, '@enabled': 'false' },
    metadata: { a_b: '007', constructor: 'é & <b>', blank: '' },
  });
  const { text, headers } = await call('GET', 'apps', undefined, XML);
  expect(headers['content-type']).toBe('application/xml');
  expect(text).toMatch(/^<applications><versions__delta>1<\/versions__delta><apps__hashcode>OUT_OF_SERVICE_1_</);
  expect(text).toContain('<overriddenstatus>OUT_OF_SERVICE</overriddenstatus><port enabled="false">81</port>');
  expect(text).toContain('<metadata><a__b>007</a__b><constructor>é &amp; &lt;b&gt;</constructor>');
  expect((await call('GET', 'apps/legacy', undefined, XML)).text).toMatch(
    /^<application><name>LEGACY<\/name><instance>/,
  );
  expect((await call('GET', 'status', undefined, XML)).text).toContain('<instances>1</instances>');
});

test('gzip works in both directions', async () => {
  const { call } = await startRegistry();
  const body = gzipSync(JSON.stringify({ instance: instance('a', '1') }));
  expect((await call('POST', 'apps/a', body, { 'content-encoding': 'gzip' })).status).toBe(204);
  const zipped = await call('GET', 'apps', undefined, { 'accept-encoding': 'deflate, gzip' });
  const plain = await call('GET', 'apps', undefined, { 'accept-encoding': 'gzip;q=0' });
  expect([zipped.headers['content-encoding'], plain.headers['content-encoding']]).toEqual(['gzip', undefined]);
  expect(gunzipSync(zipped.bytes).toString()).toBe(plain.text);
});

test('dirty timestamps keep the newer record, and ask for one that the registry lacks', async () => {
  const { register, json, status, call } = await startRegistry();
  await register('a', '1', { lastDirtyTimestamp: '20', metadata: { v: 'new' } });
  await register('a', '1', { lastDirtyTimestamp: '10', metadata: { v: 'old' } });
  expect((await json('apps/a/1')).instance.metadata).toEqual({ v: 'new' });
  const beat = (stamp: number) => status('PUT', `apps/a/1?status=DOWN&lastDirtyTimestamp=${stamp}`);
  expect([await beat(10), await beat(20), await beat(30)]).toEqual([200, 200, 404]);
  const toPeer = await call('PUT', 'apps/a/1?lastDirtyTimestamp=10', '', { 'x-netflix-discovery-replication': 'true' });
  expect([toPeer.status, JSON.parse(toPeer.text).instance.status]).toEqual([409, 'UP']);
});

test('an override outlasts registrations, but never lifts an instance that is down', async () => {
  const { register, json, status } = await startRegistry();
  const shown = async () => (await json('apps/a')).application.instance[0].status;
  await register('a', '1');
  expect(await status('PUT', 'apps/a/1/status?value=OUT_OF_SERVICE')).toBe(200);
  await register('a', '1', { status: 'DOWN' });
  expect(await shown()).toBe('DOWN');
  await register('a', '1');
  expect(await shown()).toBe('OUT_OF_SERVICE');
  await status('DELETE', 'apps/a/1/status');
  expect([await shown(), await status('PUT', 'apps/a/1')]).toEqual(['UNKNOWN', 404]);
  for (const own of ['UP', 'OUT_OF_SERVICE', 'UP']) {
    await register('a', '1', { status: own });
    expect(await shown()).toBe(own);
  }
  expect([await status('PUT', 'apps/a/1/status?value=FINE'), await status('PUT', 'apps/a/2/status?value=UP')]).toEqual([
    400, 404,
  ]);
});

test('metadata is merged', async () => {
  const { register, json, status } = await startRegistry();
  await register('a', '1', { metadata: { zone: 'x', weight: 1 }, lastDirtyTimestamp: 7 });
  expect(await status('PUT', 'apps/a/1/metadata?weight=5&weight=6&note=a%20b')).toBe(200);
  const { metadata, lastDirtyTimestamp } = (await json('apps/a')).application.instance[0];
  expect([metadata, lastDirtyTimestamp]).toEqual([{ zone: 'x', weight: '5', note: 'a b' }, '7']);
});

test('VIP queries follow comma lists and changes', async () => {
  const { register, ids, json } = await startRegistry();
  await register('a', '1', { vipAddress: 'x,y', secureVipAddress: 's' });
  await register('b', '2', { vipAddress: 'y' });
  expect([await ids('vips/x'), await ids('vips/y'), await ids('svips/s')]).toEqual([['1'], ['1', '2'], ['1']]);
  await register('a', '1', { vipAddress: 'z' });
  expect([await ids('vips/x'), await ids('vips/y'), await ids('svips/s')]).toEqual([[], ['2'], []]);
  expect((await json('vips/y')).applications).toMatchObject({ versions__delta: '-1', apps__hashcode: 'UP_1_' });
});

test("a delta holds each recent change once, with the whole registry's hash", async () => {
  const { register, status, instances, json } = await startRegistry();
  for (const id of ['1', '2', '3']) await register('a', id);
  await status('PUT', 'apps/a/2/status?value=DOWN');
  await status('DELETE', 'apps/a/3');
  expect((await instances('apps/delta')).map(({ actionType }) => actionType)).toEqual(['ADDED', 'MODIFIED', 'DELETED']);
  expect((await json('apps/delta')).applications.apps__hashcode).toBe('DOWN_1_UP_1_');
});

test('changes leave the delta after its retention, and deltas can be switched off', async () => {
  const { register, json } = await startRegistry({ retentionTimeInMSInDeltaQueue: 50 });
  await register('a', '1');
  const emptied = { apps__hashcode: 'UP_1_', application: [] };
  await eventually(async () => expect((await json('apps/delta')).applications).toMatchObject(emptied));
  expect(await (await startRegistry({ disableDelta: true })).status('GET', 'apps/delta')).toBe(403);
});
