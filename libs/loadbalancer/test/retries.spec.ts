import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { Readable } from 'node:stream';
import { inspect } from 'node:util';
import { beforeEach, describe, expect, test } from '@jest/globals';
import { afterTest } from '../../../test/support/app.js';
import { useFastClock } from '../../../test/support/clock.js';
import { eventually } from '../../../test/support/eventually.js';
import { balanceOver, hang, inOrder, reset, startPod, startPods, status } from './pods.js';

const POST = { method: 'POST', body: 'order' };
const UNGUARDED = { strategy: inOrder, ejection: { enabled: false }, circuitBreaker: { enabled: false } };

beforeEach(useFastClock);

describe('a retry', () => {
  test.each([
    ['a reset', reset],
    ['502', status(502)],
    ['503', status(503)],
    ['504', status(504)],
    ['silence', hang],
  ])('takes a GET to another pod after %s', async (_, handler) => {
    const pods = [await startPod('a', handler), await startPod('b')];
    const { text, traffic } = await balanceOver(pods, { strategy: inOrder, timeouts: { headers: 200 } });
    expect(await text('http://shop/')).toBe('b');
    expect(traffic()).toMatchObject([
      { attempts: 1, failures: 1, inFlight: 0 },
      { attempts: 1, failures: 0, inFlight: 0 },
    ]);
  });

  test.each([404, 429, 500])('does not follow %i', async (code) => {
    const { text } = await balanceOver([await startPod('a', status(code)), await startPod('b')], { strategy: inOrder });
    expect(await text('http://shop/')).toBe(`status ${code}`);
  });

  test.each([
    ['text', () => 'order'],
    ['a stream', () => Readable.from(['or', 'der'])],
  ])('takes a POST of %s elsewhere when nothing was sent', async (_, body) => {
    const [a, b] = await startPods('a', 'b');
    await a.stop();
    const { text } = await balanceOver([a, b], { strategy: inOrder });
    expect(await text('http://shop/', { method: 'POST', body: body() })).toBe('b');
    expect(b.requests.map(({ body }) => String(body))).toEqual(['order']);
  });

  test('takes a POST elsewhere when the connection does not open in time', async () => {
    const mute = createServer((socket) => socket.resume());
    await once(mute.listen(0, '127.0.0.1'), 'listening');
    afterTest(() => mute.close());
    const pods = [{ url: `https://127.0.0.1:${(mute.address() as AddressInfo).port}` }, await startPod('b')];
    const { text } = await balanceOver(pods, { strategy: inOrder, timeouts: { connect: 300 } });
    expect(await text('http://shop/', POST)).toBe('b');
  });

  test('leaves behind no connection that is still opening when the app closes', async () => {
    const mute = createServer((socket) => socket.resume());
    await once(mute.listen(0, '127.0.0.1'), 'listening');
    afterTest(() => mute.close());
    const accepted = once(mute, 'connection') as Promise<[Socket]>;
    const pods = [{ url: `https://127.0.0.1:${(mute.address() as AddressInfo).port}` }];
    const { app, text } = await balanceOver(pods, { timeouts: { connect: '1h', overall: 300 } });
    await expect(text('http://shop/')).rejects.toMatchObject({ code: 'CALL_TIMEOUT' });
    const [socket] = await accepted;
    afterTest(() => socket.destroy());
    await app.close();
    await eventually(() => expect(socket.closed).toBe(true));
  });

  test('never repeats a POST that may have arrived, unless it is declared idempotent', async () => {
    const [a, b] = [await startPod('a', reset), await startPod('b')];
    const { text } = await balanceOver([a, b], { strategy: inOrder, timeouts: { headers: 50 } });
    await expect(text('http://shop/', POST)).rejects.toMatchObject({ code: 'CONNECTION_LOST', attempts: 1 });
    a.handler = status(503);
    expect(await text('http://shop/', POST)).toBe('status 503');
    a.handler = (_, response) => setTimeout(() => response.end('late'), 200);
    expect(await text('http://shop/', POST)).toBe('late');
    expect(b.requests).toHaveLength(0);

    a.handler = reset;
    expect(await text('http://shop/', { ...POST, idempotent: true })).toBe('b');
  });

  test('repeats a PUT of text, through fetch too, but not one of a stream', async () => {
    const [a, b] = [await startPod('a', reset), await startPod('b')];
    const { text, balancer } = await balanceOver([a, b], { strategy: inOrder });
    expect(await text('http://shop/', { method: 'PUT', body: 'é1' })).toBe('b');
    expect(await (await balancer.fetch('http://shop/', { method: 'PUT', body: 'é2' })).text()).toBe('b');
    const streamed = text('http://shop/', { method: 'PUT', body: Readable.from(['3']) });
    await expect(streamed).rejects.toMatchObject({ code: 'CONNECTION_LOST' });
    expect(b.requests.map(({ body }) => String(body))).toEqual(['é1', 'é2']);
  });

  test('skips what this call has tried, however other calls move the turn', async () => {
    const [a, b] = [await startPod('a', status(503)), await startPod('b')];
    const { text } = await balanceOver([a, b], { ...UNGUARDED, strategy: 'round-robin' });
    const answers = await Promise.all(Array.from({ length: 40 }, () => text('http://shop/')));
    expect(new Set(answers)).toEqual(new Set(['b']));
    expect(a.requests).toHaveLength(20);
  });

  test('is not made when the strategy wants none of the other pods', async () => {
    const [owner, other] = [await startPod('owner', status(503)), await startPod('other')];
    const { text } = await balanceOver([owner, other], {
      strategy: (candidates) => candidates.find(({ instance }) => instance.port === owner.port),
    });
    expect(await text('http://shop/')).toBe('status 503');
  });

  test('stops at three attempts, with the last answer', async () => {
    const pods = await Promise.all(['a', 'b', 'c', 'd'].map((name) => startPod(name, status(503))));
    const { text } = await balanceOver(pods, { strategy: inOrder });
    expect(await text('http://shop/')).toBe('status 503');
    expect(pods.map(({ requests }) => requests.length)).toEqual([1, 1, 1, 0]);
  });

  test('keeps within the budget, even while it helps', async () => {
    const [a, b] = [await startPod('a', status(503)), await startPod('b')];
    const { tally } = await balanceOver([a, b], { ...UNGUARDED, retry: { budgetPerSecond: 0 } });
    expect(await tally(100)).toEqual({ b: 20, 'status 503': 80 });
  });

  test('is not made after an answer with Retry-After', async () => {
    const a = await startPod('a', (_, response) => response.writeHead(503, { 'retry-after': '30' }).end('later'));
    const { text } = await balanceOver([a, await startPod('b')], { strategy: inOrder });
    expect(await text('http://shop/')).toBe('later');
  });

  test('that finds no connection after a 503 says so', async () => {
    const [a, b] = [await startPod('a', status(503)), await startPod('b')];
    await b.stop();
    const { text } = await balanceOver([a, b], { strategy: inOrder });
    const message = expect.stringMatching(/status 503.*An earlier attempt was declined/);
    await expect(text('http://shop/')).rejects.toMatchObject({ code: 'CONNECT_FAILED', message });
  });

  test('is listed in the error, with its pod and its outcome', async () => {
    const pods = [await startPod('a', status(503)), await startPod('b'), await startPod('c', hang)];
    await pods[1].stop();
    const { text } = await balanceOver(pods, { strategy: inOrder });
    const error = await text('http://shop/', { timeout: 500 }).catch((error) => error);
    expect(error.history).toEqual([
      { pod: pods[0].url, reason: 'first', outcome: 'status 503' },
      { pod: pods[1].url, reason: 'retry', outcome: 'no connection (ECONNREFUSED)' },
      { pod: pods[2].url, reason: 'retry', outcome: 'no answer' },
    ]);
    expect(error.message).toContain(`3 attempts: ${pods[0].url}: status 503; ${pods[1].url}: no connection`);
  });

  test('after a broken connection is still affordable when a route that says 503 has spent its budget', async () => {
    const [a, b] = [await startPod('a', status(503)), await startPod('b')];
    const { tally, text } = await balanceOver([a, b], { ...UNGUARDED, retry: { budgetPerSecond: 0 } });
    await tally(51, 'http://shop/report');
    a.handler = reset;
    expect(await text('http://shop/')).toBe('b');
  });

  test('saves every call of a burst that meets a dead pod', async () => {
    const [a, b] = await startPods('a', 'b');
    await a.stop();
    const { text } = await balanceOver([a, b], { strategy: inOrder, timeouts: { connect: '10s' } });
    const answers = await Promise.all(Array.from({ length: 300 }, () => text('http://shop/', POST)));
    expect(new Set(answers)).toEqual(new Set(['b']));
  });

  test('gets a GET through when the only pod has just closed its idle connection', async () => {
    const pod = await startPod('a');
    const { text } = await balanceOver([pod]);
    for (let round = 0; round < 10; round++) {
      await Promise.all([text('http://shop/'), text('http://shop/'), text('http://shop/')]);
      pod.server.closeIdleConnections();
      expect(await text('http://shop/')).toBe('a');
    }
    await Promise.all([text('http://shop/'), text('http://shop/'), text('http://shop/')]);
    pod.handler = (request) => {
      pod.handler = undefined;
      request.socket.destroy();
    };
    expect(await text('http://shop/')).toBe('a');
  });

  test('is not made once the caller has some of the answer', async () => {
    const [a, b] = [await startPod('a', (_, response) => response.write('half')), await startPod('b')];
    const { balancer } = await balanceOver([a, b], { strategy: inOrder });
    const { body } = await balancer.request('http://shop/');
    await a.stop();
    await expect(body.text()).rejects.toMatchObject({ code: 'CONNECTION_LOST' });
    expect(b.requests).toHaveLength(0);
  });
});

describe('time limits', () => {
  test('a pod with no rival gets the whole time', async () => {
    const pod = await startPod('a', (_, response) => setTimeout(() => response.end('late'), 300));
    const { text } = await balanceOver([pod], { timeouts: { headers: 50 } });
    expect(await text('http://shop/')).toBe('late');
    expect(pod.requests).toHaveLength(1);
  });

  test('the overall limit ends a call, frees its connection, and gives an error without credentials', async () => {
    const pod = await startPod('a', hang);
    const { text } = await balanceOver([pod], { clients: { shop: { timeouts: { overall: '300ms' } } } });
    const headers = { authorization: 'Bearer hush' };
    const error = await text('http://me:hush@shop/?token=hush', { headers }).catch((error) => error);
    expect(error).toMatchObject({ code: 'CALL_TIMEOUT', service: 'shop', pod: pod.url, attempts: 1 });
    expect(inspect(error, { depth: 9, showHidden: true })).not.toContain('hush');
    await eventually(() => expect(pod.sockets.size).toBe(0));
  });

  test('a streamed answer outlives the overall limit, but not a standstill', async () => {
    const pod = await startPod('a', (_, response) => {
      let left = 12;
      const ticker = setInterval(() => (left-- > 0 ? response.write('.') : clearInterval(ticker)), 100);
    });
    const { balancer } = await balanceOver([pod], { timeouts: { overall: 800, idle: 800 } });
    const { body } = await balancer.request('http://shop/');
    let seen = '';
    const [error] = await once(
      body.on('data', (chunk) => (seen += chunk)),
      'error',
    );
    expect(seen).toHaveLength(12);
    expect(error).toMatchObject({ code: 'CALL_TIMEOUT', message: expect.stringContaining('timeouts.idle') });
  });

  test('so does a streamed upload', async () => {
    const pod = await startPod('a', (request, response) => response.end(request.body));
    const { text } = await balanceOver([pod], { timeouts: { overall: 800, idle: 800 } });
    async function* dots(count: number, stalls = false) {
      for (let i = 0; i < count; i++) yield await new Promise<string>((resolve) => setTimeout(resolve, 100, '.'));
      if (stalls) await new Promise(() => {});
    }
    expect(await text('http://shop/', { method: 'POST', body: dots(12) })).toHaveLength(12);
    const stalled = text('http://shop/', { method: 'POST', body: dots(1, true) });
    await expect(stalled).rejects.toThrow('the upload stood still');
  });

  test("an abort ends the call at once, and is not the pod's failure", async () => {
    const pod = await startPod('a', hang);
    const { text, balancer, traffic } = await balanceOver([pod]);
    const controller = new AbortController();
    const { signal } = controller;
    const calls = Promise.allSettled([text('http://shop/', { signal }), balancer.fetch('http://shop/', { signal })]);
    await eventually(() => expect(pod.requests).toHaveLength(2));
    controller.abort();
    expect((await calls).map((call: any) => call.reason.name)).toEqual(['AbortError', 'AbortError']);
    await expect(text('http://shop/', { signal })).rejects.toMatchObject({ name: 'AbortError' });
    expect(traffic()).toMatchObject([{ attempts: 2, failures: 0, inFlight: 0 }]);
    await eventually(() => expect(pod.sockets.size).toBe(0));
  });
});

test("a bad header, or a body that fails, is the caller's fault", async () => {
  const { text, traffic } = await balanceOver([await startPod('a')]);
  const refused = await text('http://shop/', { headers: { token: 'hush\r\nx: y' } }).catch((error) => error);
  expect(refused.code).toBe('INVALID_REQUEST');
  expect(inspect(refused)).not.toContain('hush');
  const body = new Readable({ read: () => body.destroy(new Error('disk gone')) });
  await expect(text('http://shop/', { method: 'POST', body })).rejects.toThrow('disk gone');
  expect(traffic()).toMatchObject([{ failures: 0, inFlight: 0 }]);
  expect(await text('http://shop/')).toBe('a');
});

test('an answer that comes before the end of the upload frees its source', async () => {
  const pod = await startPod('a');
  pod.server.prependListener('request', (_, response) => response.writeHead(413).end('too large'));
  const body = new Readable({ read() {} });
  body.push('start');
  expect(await (await balanceOver([pod])).text('http://shop/', { method: 'POST', body })).toBe('too large');
  expect(body.destroyed).toBe(true);
});
