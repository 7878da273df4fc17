import { once } from 'node:events';
import { connect } from 'node:http2';
import { describe, expect, test } from '@jest/globals';
import { EmbeddedApiServer, type EmbeddedApiServerOptions } from 'nest-cloud-kubernetes/testing';
import { afterTest } from '../../../test/support/app.js';
import { useFastClock } from '../../../test/support/clock.js';
import { eventually } from '../../../test/support/eventually.js';
import { rawApi } from '../../../test/support/raw-api.js';

const MAPS = '/api/v1/namespaces/default/configmaps';

async function start(options?: EmbeddedApiServerOptions) {
  const api = await EmbeddedApiServer.start(options);
  afterTest(() => api.close());
  return { api, client: rawApi(api.options.client) };
}

describe.each([{ tls: false }, { tls: true }, { tls: true, http2: false, host: '::1' as const }])('%j', (options) => {
  test('drops and ends watches', async () => {
    const { api, client } = await start(options);
    const dropped = await client.watch(`${MAPS}?`);
    expect(api.openWatches).toBe(1);
    api.faults.dropWatches();
    await eventually(() => expect(dropped.end).toBe('error'));

    const ended = await client.watch(`${MAPS}?`);
    api.faults.endWatches();
    await eventually(() => expect(ended.end).toBe('clean'));

    api.faults.endWatchesAtOnce(true);
    const instant = await client.watch(`${MAPS}?`);
    await eventually(() => expect(instant).toMatchObject({ status: 200, lines: [], end: 'clean' }));
    expect(api.openWatches).toBe(0);
  });

  test.each(['silenceWatches', 'silenceConnections'] as const)('%s spares new watches', async (fault) => {
    const { api, client } = await start(options);
    const old = await client.watch(`${MAPS}?`);
    api.faults[fault]();
    const fresh = await rawApi(api.options.client).watch(`${MAPS}?`);
    api.setConfigMap('a', {});
    await fresh.events(1);
    expect(old).toMatchObject({ lines: [], end: undefined });

    old.close();
    await eventually(() => expect(api.openWatches).toBe(1));
  });

  test('a frozen server catches up when thawed', async () => {
    const { api, client } = await start(options);
    const watch = await client.watch(`${MAPS}?`);
    api.faults.freeze();
    api.setConfigMap('a', {});
    const answer = client.get(`${MAPS}/a`);
    // A server that starts only now takes longer to answer than this one would.
    const sentinel = start(options).then((other) => other.client.get(MAPS));
    expect(await Promise.race([answer, sentinel.then(() => 'nothing')])).toBe('nothing');
    expect(watch.lines).toEqual([]);

    api.faults.thaw();
    expect((await answer).status).toBe(200);
    await watch.events(1);
  });

  test('an outage keeps the port, the objects and the history', async () => {
    const { api, client } = await start(options);
    const { resourceVersion } = api.setConfigMap('a', {}).metadata;
    const watch = await client.watch(`${MAPS}?`);
    await api.stop();
    await eventually(() => expect(watch.end).toBe('error'));
    await expect(client.get(MAPS)).rejects.toMatchObject({ code: 'ECONNREFUSED' });
    expect(api.openConnections).toBe(0);

    api.delete('ConfigMap', 'a');
    await api.resume();
    const resumed = await client.watch(`${MAPS}?resourceVersion=${resourceVersion}`);
    expect(await resumed.events(1)).toMatchObject([{ type: 'DELETED' }]);
  });
});

test('HTTP/2 allows 100 streams, and a silenced connection answers no PING', async () => {
  const { api } = await start({ tls: true });
  const session = connect(api.url, { ca: api.ca }).on('error', () => {});
  afterTest(() => session.destroy());
  const [settings] = await once(session, 'remoteSettings');
  expect(settings.maxConcurrentStreams).toBe(100);
  const stream = session.request({ ':path': `${MAPS}?watch=1` }).on('error', () => {});
  await once(stream, 'response');
  api.setConfigMap('a', {});
  expect(String(await once(stream, 'data'))).toContain('ADDED');
  const ping = () => new Promise((resolve) => session.ping(() => resolve('pong')));
  expect(await ping()).toBe('pong');

  api.faults.silenceConnections();
  const unanswered = ping();
  const later = connect(api.url, { ca: api.ca }).on('error', () => {});
  afterTest(() => later.destroy());
  const sentinel = once(later.request({ ':path': MAPS }).resume(), 'end');
  expect(await Promise.race([unanswered, sentinel.then(() => 'nothing')])).toBe('nothing');
  for (const each of [session, later]) each.destroy();
  await eventually(() => expect([api.openWatches, api.openConnections]).toEqual([0, 0]));
});

test('a silenced watch outlasts its timeout', async () => {
  useFastClock();
  const { api, client } = await start();
  const silenced = await client.watch(`${MAPS}?timeoutSeconds=1`);
  api.faults.silenceWatches();
  const later = await client.watch(`${MAPS}?timeoutSeconds=1`);
  await eventually(() => expect(later.end).toBe('clean'));
  expect(silenced.end).toBeUndefined();
});

test('fails the matching requests, as often as asked', async () => {
  const { api, client } = await start();
  api.faults.failNext({ status: 429, times: 2, retryAfterSeconds: 3, match: ({ verb }) => verb === 'list' });
  expect((await client.get(`${MAPS}/a`)).status).toBe(404);
  const refused = { status: 429, headers: { 'retry-after': '3' }, body: { reason: 'TooManyRequests' } };
  expect(await client.get(MAPS)).toMatchObject(refused);
  expect(await client.get(MAPS)).toMatchObject(refused);
  expect((await client.get(MAPS)).status).toBe(200);
});

test('expires versions in either form, and page tokens too', async () => {
  const { api, client } = await start();
  api.setConfigMap('a', {});
  api.setConfigMap('b', {});
  const { metadata } = (await client.get(`${MAPS}?limit=1`)).body;
  const resume = `${MAPS}?resourceVersion=${metadata.resourceVersion}`;

  api.faults.expire({ as: 'status' });
  expect(await client.get(`${resume}&watch=1`)).toMatchObject({ status: 410, body: { reason: 'Expired' } });
  api.faults.expire({ as: 'event' });
  expect(await (await client.watch(resume)).events(1)).toMatchObject([{ type: 'ERROR', object: { code: 410 } }]);
  expect((await client.get(`${MAPS}?continue=${metadata.continue}`)).status).toBe(410);

  await client.watch(`${MAPS}?resourceVersion=${(await client.get(MAPS)).body.metadata.resourceVersion}`);
  expect(api.openWatches).toBe(1);
});

test('splits events, and sends raw lines in order with them', async () => {
  const { api, client } = await start();
  const watch = await client.watch(`${MAPS}?`);
  api.faults.splitEvents(7);
  api.setConfigMap('a', { text: 'żółć' });
  api.faults.sendRaw('"raw"');
  api.faults.endWatches();
  expect(await watch.events(2)).toMatchObject([{ object: { data: { text: 'żółć' } } }, 'raw']);
  expect(watch.chunks).toBeGreaterThan(2);
  await eventually(() => expect(watch.end).toBe('clean'));
});

test('rotates the token, and logs who asked for what', async () => {
  const { api, client } = await start({ token: 'one' });
  await client.get(`${MAPS}?fieldSelector=metadata.name%3Da`);
  api.faults.setToken('two');
  expect((await client.get(MAPS)).status).toBe(401);
  expect((await rawApi(api.options.client).get(MAPS)).status).toBe(200);
  expect(api.requests).toMatchObject([
    { verb: 'list', resource: 'configmaps', namespace: 'default', name: 'a', token: 'one' },
    { token: 'one' },
    { token: 'two' },
  ]);
});

test('delays answers, and reset ends every lasting fault', async () => {
  const { api, client } = await start();
  api.faults.delay(60_000);
  const held = client.get(MAPS).catch(() => 'gone');
  await eventually(() => expect(api.requests).toHaveLength(1));
  api.faults.delay(0);
  expect(await Promise.race([held, client.get(MAPS).then(() => 'nothing')])).toBe('nothing');

  api.faults.delay(60_000);
  api.faults.allow([]);
  api.faults.failNext({ status: 500, times: Infinity });
  api.faults.freeze();
  api.faults.reset();
  expect((await client.get(MAPS)).status).toBe(200);
});
