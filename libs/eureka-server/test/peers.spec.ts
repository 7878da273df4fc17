import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json as readJson } from 'node:stream/consumers';
import { expect, test } from '@jest/globals';
import { afterTest } from '../../../test/support/app.js';
import { elapse, useFastClock } from '../../../test/support/clock.js';
import { eventually } from '../../../test/support/eventually.js';
import { eurekaAt, instance, startRegistry } from '../../../test/support/eureka.js';
import { freePort } from '../../../test/support/free-port.js';

const QUICK = { registrySyncRetries: 1, peerProbeInterval: 100 };

/** Answers as a Java peer does, and records the items that it is sent. */
async function javaPeer(answer: (item: any) => object = () => ({ statusCode: 200 })) {
  const peer = { items: [] as any[], instances: [] as object[], status: 200, url: '' };
  const server = createServer((request, response) => {
    const application = [{ name: 'A', instance: peer.instances }];
    if (request.method === 'GET') return void response.end(JSON.stringify({ applications: { application } }));
    void readJson(request).then(({ replicationList }: any) => {
      if (peer.status === 200) peer.items.push(...replicationList);
      response.writeHead(peer.status).end(JSON.stringify({ responseList: replicationList.map(answer) }));
    });
  }).listen(0, '127.0.0.1');
  afterTest(() => server.close().closeAllConnections());
  await once(server, 'listening');
  peer.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/eureka/`;
  return Object.assign(peer, { options: { ...QUICK, client: { serviceUrl: { defaultZone: peer.url } } } });
}

test('two nodes on one host tell each other apart, share their credentials, and copy at boot', async () => {
  const ports = [await freePort(), await freePort()];
  const urls = ports.map((port) => `http://127.0.0.1:${port}/eureka/`);
  const options = {
    ...QUICK,
    security: { username: 'u', password: 'p' },
    client: { serviceUrl: { defaultZone: urls } },
  };
  const [one, two] = urls.map((url) => eurekaAt(url, { authorization: `Basic ${btoa('u:p')}` }));
  await startRegistry(options, { port: ports[0] });
  await one!.register('a', 'early', { status: 'DOWN' });
  expect(await one!.ids()).toEqual(['early']);
  await startRegistry(options, { port: ports[1] });
  expect(await two!.ids()).toEqual(['early']);
  await two!.register('a', 'late');
  await eventually(async () => expect(await one!.ids()).toEqual(['early', 'late']));
  const { applicationStats } = (await two!.json('status')).status;
  expect(applicationStats).toMatchObject({ 'registered-replicas': urls[0], 'available-replicas': urls[0] });
});

test("each write reaches a peer in Eureka's batch format, and a peer's own goes no further", async () => {
  const peer = await javaPeer();
  const { register, status, batch } = await startRegistry(peer.options);
  const sent = () => eventually(() => peer.items.shift() ?? Promise.reject(new Error('Nothing came')));
  const common = { appName: 'A', id: '1', lastDirtyTimestamp: 5 };
  await batch([{ action: 'Register', instanceInfo: instance('a', 'replicated') }]);
  await register('a', '1', { lastDirtyTimestamp: 5 });
  expect(await sent()).toMatchObject({ ...common, action: 'Register', instanceInfo: { instanceId: '1' } });
  await status('PUT', 'apps/a/1/status?value=DOWN');
  expect(await sent()).toEqual({ ...common, action: 'StatusUpdate', status: 'DOWN' });
  await status('PUT', 'apps/a/1');
  expect(await sent()).toEqual({ ...common, action: 'Heartbeat', status: 'DOWN', overriddenStatus: 'DOWN' });
  await status('DELETE', 'apps/a/1/status?value=UP');
  expect(await sent()).toEqual({ ...common, action: 'DeleteStatusOverride', status: 'UP' });
  await status('DELETE', 'apps/a/1');
  expect(await sent()).toEqual({ ...common, action: 'Cancel' });
});

test('writes wait for a peer that is out, each kind once for an instance', async () => {
  const peer = await javaPeer();
  peer.status = 503;
  const { register, status } = await startRegistry(peer.options);
  for (const id of ['kept', 'kept', 'gone']) await register('a', id);
  for (const id of ['kept', 'kept', 'gone']) await status('PUT', `apps/a/${id}`);
  await status('DELETE', 'apps/a/gone');
  peer.status = 200;
  const wanted = ['Register kept', 'Cancel gone', 'Heartbeat kept'];
  await eventually(() => expect(peer.items.map(({ action, id }) => `${action} ${id}`)).toEqual(wanted));
});

test("a peer's 404 is repaired by a registration, and its 409 by adopting its record", async () => {
  const newer = instance('a', 'outdated', { lastDirtyTimestamp: '9', status: 'DOWN' });
  const answers: Record<string, object> = {
    lost: { statusCode: 404 },
    outdated: { statusCode: 409, responseEntity: newer },
  };
  const peer = await javaPeer(({ action, id }) => (action === 'Heartbeat' ? answers[id]! : { statusCode: 200 }));
  const { batch, status, json } = await startRegistry(peer.options);
  for (const id of ['lost', 'outdated']) {
    await batch([{ action: 'Register', instanceInfo: instance('a', id, { lastDirtyTimestamp: 1 }) }]);
    await status('PUT', `apps/a/${id}`);
  }
  await eventually(() =>
    expect(peer.items).toContainEqual(expect.objectContaining({ action: 'Register', id: 'lost' })),
  );
  await eventually(async () => expect((await json('apps/a/outdated')).instance.status).toBe('DOWN'));
});

test('items are judged one by one; a late cancel and a lost override do no harm', async () => {
  const { register, batch, json } = await startRegistry();
  await register('a', '1', { lastDirtyTimestamp: 5 });
  const beat = { action: 'Heartbeat', appName: 'A', id: '1', status: 'DOWN', overriddenStatus: 'DOWN' };
  const results = await batch([
    { action: 'Cancel', appName: 'A', id: '1', lastDirtyTimestamp: 4 },
    { action: 'Dance' },
    ...[4, 6, 5].map((lastDirtyTimestamp) => ({ ...beat, lastDirtyTimestamp })),
  ]);
  expect(results.map(({ statusCode }) => statusCode)).toEqual([200, 400, 409, 404, 200]);
  expect((await json('apps/a/1')).instance.status).toBe('UP');
  await batch([{ ...beat, lastDirtyTimestamp: 5 }]);
  expect((await json('apps/a/1')).instance).toMatchObject({ status: 'DOWN', overriddenStatus: 'DOWN' });
});

test("a peer's late registration does not revive a cancelled instance, but a new one counts", async () => {
  const { register, status, batch, ids } = await startRegistry();
  const copy = (id: string, lastDirtyTimestamp: number, registrationTimestamp = 1) => ({
    action: 'Register',
    instanceInfo: instance('a', id, { lastDirtyTimestamp, leaseInfo: { registrationTimestamp } }),
  });
  await register('a', 'known', { lastDirtyTimestamp: 5 });
  await status('DELETE', 'apps/a/known');
  await status('DELETE', 'apps/a/unheard');
  await batch([{ action: 'Cancel', appName: 'A', id: 'overtaken', lastDirtyTimestamp: 5 }]);
  await batch(['known', 'unheard', 'overtaken'].map((id) => copy(id, 5)));
  expect(await ids()).toEqual([]);
  await batch([copy('known', 6), copy('overtaken', 5, Date.now() + 1000)]);
  await register('a', 'unheard', { lastDirtyTimestamp: 5 });
  expect(await ids()).toEqual(['known', 'overtaken', 'unheard']);
});

test('a cancel that reaches a node while it fills outlasts the copy, and goes on to the peers', async () => {
  const peer = await javaPeer();
  peer.status = 503;
  peer.instances = ['gone', 'kept'].map((id) => instance('a', id, { lastDirtyTimestamp: 5 }));
  const { status, ids } = await startRegistry({
    ...peer.options,
    registrySyncRetries: 1000,
    registrySyncRetryWaitMs: 50,
  });
  expect(await status('DELETE', 'apps/a/gone')).toBe(404);
  peer.status = 200;
  expect(await ids()).toEqual(['kept']);
  await eventually(() => expect(peer.items).toMatchObject([{ action: 'Cancel', id: 'gone' }]));
});

test('a node that is still filling takes writes, but gives no list', async () => {
  const peer = await javaPeer();
  peer.status = 503;
  const { register, call, ids } = await startRegistry({
    ...peer.options,
    registrySyncRetries: 1000,
    registrySyncRetryWaitMs: 50,
  });
  expect((await register('a', '1')).status).toBe(204);
  expect((await call('GET', 'apps', undefined, { 'x-netflix-discovery-replication': 'true' })).status).toBe(403);
  const held = ids();
  peer.status = 200;
  expect(await held).toEqual(['1']);
});

test('a lease that has expired is as old on the node that copies it', async () => {
  useFastClock();
  const first = await startRegistry({ evictionIntervalTimerInMs: 600_000 });
  await first.register('a', 'alive');
  await first.register('a', 'dead', { leaseInfo: { renewalIntervalInSecs: 1, durationInSecs: 3 } });
  await elapse(3500);
  const second = await startRegistry({
    ...QUICK,
    evictionIntervalTimerInMs: 20,
    client: { serviceUrl: { defaultZone: first.url } },
  });
  await eventually(async () => expect(await second.ids()).toEqual(['alive']), 1500);
});
