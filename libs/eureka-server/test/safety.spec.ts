import { get } from 'node:http';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { XMLValidator } from 'fast-xml-parser';
import { Environment } from 'nest-cloud-kubernetes';
import { EurekaServerModule } from 'nest-cloud-kubernetes/eureka-server';
import { boot, useProcess } from '../../../test/support/app.js';
import { eurekaAt, instance, startRegistry } from '../../../test/support/eureka.js';

const basic = (credentials: string) => ({ authorization: `Basic ${btoa(credentials)}` });
const XML = { 'content-type': 'application/xml' };

describe('access', () => {
  test('by default it says that it answers loopback only, and refuses what a local proxy passes on', async () => {
    const { logs, call } = await startRegistry();
    expect(logs.join()).toContain('loopback only');
    const refusal = await call('GET', 'apps', undefined, { 'x-forwarded-for': '192.0.2.1' });
    expect(refusal).toMatchObject({ status: 403, text: expect.stringContaining('eureka.server.security') });
  });

  test.each([
    ['127.0.0.6', {}],
    ['127.0.0.1', { 'x-forwarded-client-cert': 'By=spiffe://cluster.local/ns/shop/sa/registry' }],
    ['127.0.0.1', { 'l5d-client-id': 'orders.shop.serviceaccount.identity.linkerd.cluster.local' }],
  ])("it refuses what a mesh's sidecar delivers from %s with %j", async (localAddress, headers) => {
    const { url } = await startRegistry();
    const [response] = await once(get(`${url}apps`, { localAddress, headers, agent: false }), 'response');
    expect(response.resume().statusCode).toBe(403);
  });

  test('running open is a choice, and a warning', async () => {
    const { logs, call } = await startRegistry({ security: { open: true } });
    expect(logs.join('\n')).toMatch(/WARN The registry is open/);
    expect((await call('GET', 'apps', undefined, { 'x-forwarded-for': '192.0.2.1' })).status).toBe(200);
  });

  test("credentials bind every caller and the dashboard, come from Spring's keys too, and can be rotated", async () => {
    const yaml = (password: string) => `spring.security.user: { name: ada, password: "${password}" }`;
    const folder = useProcess({ files: { 'application.yaml': yaml('first:word') } });
    const { app, url, call, logs } = await startRegistry();
    for (const path of ['apps', '/', '/eureka-dashboard.json']) expect((await call('GET', path)).status).toBe(401);
    const statusWith = (password: string) => eurekaAt(url, basic(`ada:${password}`)).status('GET', 'apps');
    expect([await statusWith('first:word'), await statusWith('second')]).toEqual([200, 401]);
    expect([logs.join().includes('first:word'), app.get(Environment).get('nest.security.user.name')]).toEqual([
      false,
      'ada',
    ]);
    writeFileSync(join(folder, 'application.yaml'), yaml('second'));
    await app.get(Environment).refresh();
    expect([await statusWith('first:word'), await statusWith('second')]).toEqual([401, 200]);
  });

  test('half a credential, or no HTTP server, stops the boot', async () => {
    await expect(startRegistry({ security: { username: 'ada' } })).rejects.toMatchObject({
      code: 'EUREKA_SECURITY_INVALID',
    });
    await expect(boot({ imports: [EurekaServerModule.forRoot()] })).rejects.toMatchObject({
      code: 'EUREKA_NO_HTTP_SERVER',
    });
  });
});

describe('limits', () => {
  test.each([
    [{ hostName: null }, 400, 'Missing hostname'],
    [{ dataCenterInfo: {} }, 400, 'Missing dataCenterInfo Name'],
    [{ app: 'other' }, 400, 'Mismatched appName'],
    [{ port: { $: 1e10 } }, 400, 'port must be a whole number'],
    [{ leaseInfo: { durationInSecs: 2 ** 31 } }, 400, 'durationInSecs'],
    [{ instanceId: 'a\nb' }, 400, 'control character'],
    [{ metadata: { deep: { er: 1 } } }, 400, '"deep" must be text'],
    [{ metadata: { big: 'x'.repeat(40_000) } }, 413, 'limits.metadata'],
    [{ metadata: { ['k'.repeat(600)]: '' } }, 413, 'metadata key'],
    [{ vipAddress: 'v,'.repeat(33) }, 413, '32 VIPs'],
  ])('case %#: a bad instance is refused with its reason', async (fields, status, reason) => {
    const { register, ids } = await startRegistry();
    expect(await register('a', '1', fields)).toMatchObject({ status, text: expect.stringContaining(reason) });
    expect(await ids()).toEqual([]);
  });

  test('bodies are limited before and after unzipping, and entities are refused', async () => {
    const { call } = await startRegistry({ limits: { body: '4KB' } });
    const post = async (body: string | Buffer, headers?: object) =>
      (await call('POST', 'apps/a', body, headers)).status;
    const gzip = { 'content-encoding': 'gzip' };
    expect(await post(' '.repeat(5000))).toBe(413);
    expect([await post(gzipSync(' '.repeat(1e6)), gzip), await post('plain', gzip)]).toEqual([413, 400]);
    expect(await post('{}', { 'content-type': 'text/plain' })).toBe(415);
    const entity = await call('POST', 'apps/a', '<!DOCTYPE a [<!ENTITY e "x">]><instance>&e;</instance>', XML);
    expect(entity).toMatchObject({ status: 400, text: expect.stringContaining('DOCTYPE') });
  });

  test('a full registry refuses new instances, and still serves those that it has', async () => {
    const { register } = await startRegistry({ limits: { instances: 1 } });
    await register('a', '1');
    expect(await register('a', '2')).toMatchObject({ status: 503, text: expect.stringContaining('limits.instances') });
    expect((await register('a', '1')).status).toBe(204);
  });
});

test('whatever is sent, the answer is no server error and the lists stay readable', async () => {
  const { call, instances, logs } = await startRegistry();
  const field = fc.constantFrom(...Object.keys(instance('a', '1')), 'metadata', 'leaseInfo', 'status', 'countryId');
  const odd = fc.oneof(
    fc.jsonValue({ stringUnit: 'binary' }),
    fc.dictionary(fc.string({ unit: 'binary' }), fc.string()),
  );
  const record = fc.dictionary(field, odd, { maxKeys: 2 }).map((fields) => instance('a', '1', fields));
  const action = fc.constantFrom('Register', 'Heartbeat', 'Cancel', 'StatusUpdate', 'DeleteStatusOverride', 'Other');
  const item = fc.oneof(
    odd,
    fc.record({ action, appName: fc.constant('a'), id: odd, status: odd, instanceInfo: record }),
  );
  const request = fc.oneof(
    record.map((info) => ['POST', 'apps/a', JSON.stringify({ instance: info })]),
    fc.array(item).map((replicationList) => ['POST', 'peerreplication/batch', JSON.stringify({ replicationList })]),
    fc.tuple(fc.constant('POST'), fc.constantFrom('apps/a', 'peerreplication/batch'), fc.oneof(fc.json(), fc.string())),
    fc
      .stringMatching(/^[\w%=&@$-]{0,12}$/)
      .chain((text) =>
        fc.constantFrom(['PUT', `apps/a/1/metadata?${text}`], ['PUT', `apps/a/${text}?lastDirtyTimestamp=${text}`]),
      ),
  );
  const holds = fc.asyncProperty(request, async ([method, path, body]) => {
    const { status, text } = await call(method!, path!, body);
    expect(status).toBeLessThan(500);
    expect(text).not.toContain('"statusCode":500');
    if (status === 400) expect(text.length).toBeGreaterThan(10);
    await instances();
    expect(XMLValidator.validate((await call('GET', 'apps', undefined, { accept: '*/*' })).text)).toBe(true);
  });
  await fc.assert(holds, { seed: 11, numRuns: 250 });
  expect(logs.filter((line) => line.startsWith('ERROR'))).toEqual([]);
}, 90_000);
