import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { beforeEach, describe, expect, test } from '@jest/globals';
import { selfSignedCertificate } from 'nest-cloud-kubernetes/testing';
import { afterTest } from '../../../test/support/app.js';
import { elapse, standStill, useFastClock } from '../../../test/support/clock.js';
import { eventually } from '../../../test/support/eventually.js';
import { balanceOver, type Handler, type Pod, startPod, startPods, status } from './pods.js';

const POST = { method: 'POST', body: 'order' };
const IN_TURN = { strategy: 'round-robin' } as const;

/** In front of a pod. As with a frozen process, the kernel takes connections and nothing reads them, until `thaw`. */
async function frozen(pod: Pod) {
  const waiting: Socket[] = [];
  let isFrozen = true;
  const hand = (socket: Socket) => pod.server.emit('connection', socket) && socket.resume();
  const front = createServer({ pauseOnConnect: true }, (socket) => (isFrozen ? waiting.push(socket) : hand(socket)));
  await once(front.listen(0, '127.0.0.1'), 'listening');
  afterTest(() => (waiting.forEach((socket) => socket.destroy()), front.close()));
  const thaw = () => ((isFrozen = false), waiting.splice(0).forEach(hand));
  return { url: pod.url.replace(/\d+$/, `${(front.address() as AddressInfo).port}`), thaw };
}

describe('on the fast clock', () => {
  beforeEach(useFastClock);

  test('a lone GET to a frozen pod is answered by another, and the pod is stalled until it runs again', async () => {
    const [a, b] = await startPods('a', 'b');
    const front = await frozen(a);
    const { text, traffic } = await balanceOver([front, b], IN_TURN);
    const startedAt = performance.now();
    expect([await text('http://shop/'), await text('http://shop/')]).toEqual(['b', 'b']);
    expect(performance.now() - startedAt).toBeLessThan(1000);
    expect(await text('http://shop/', POST)).toBe('b');
    expect(traffic()).toMatchObject([{ state: 'stalled', attempts: 1, inFlight: 0 }, { state: 'healthy' }]);

    front.thaw();
    await eventually(() => expect(traffic()[0].state).toBe('healthy'));
    expect([await text('http://shop/'), await text('http://shop/')].sort()).toEqual(['a', 'b']);
  });

  test.each([
    ['a POST', POST, {}],
    ['a PUT', { method: 'PUT', body: 'order' }, {}],
    ['a GET whose backups are off', { backup: false }, {}],
    ['a GET to a service whose backups are off', {}, { clients: { shop: { backup: { enabled: false } } } }],
  ])('%s waits for its pod', async (_, request, options) => {
    const [a, b] = await startPods('a', 'b');
    const front = await frozen(a);
    const { text, traffic } = await balanceOver([front, b], { ...IN_TURN, ...options });
    const answers = Promise.all([text('http://shop/', request), text('http://shop/', request)]);
    await eventually(() => expect(traffic()[0].state).toBe('stalled'));
    await elapse(1500);
    front.thaw();
    expect([(await answers).sort(), b.requests.length]).toEqual([['a', 'b'], 1]);
  });

  test('a POST whose TLS handshake meets a frozen pod goes to another, and only there', async () => {
    const tls = selfSignedCertificate(['shop']);
    const [a, b] = [await startPod('a', undefined, tls), await startPod('b', undefined, tls)];
    const front = await frozen(a);
    const { text, traffic } = await balanceOver([front, b], { ...IN_TURN, tls: { ca: tls.cert } });
    expect(await Promise.all([text('https://shop/', POST), text('https://shop/', POST)])).toEqual(['b', 'b']);
    front.thaw();
    await eventually(() => expect(traffic()[0].state).toBe('healthy'));
    expect([a.requests.length, b.requests.length]).toEqual([0, 2]);
  });

  test('a GET of 12 s on healthy pods is answered, and run once', async () => {
    const slow: Handler = (_, response) => setTimeout(() => response.end('late'), 12_000);
    const pods = await Promise.all(['a', 'b', 'c'].map((name) => startPod(name, slow)));
    const { text } = await balanceOver(pods);
    expect(new Set(await Promise.all(Array.from({ length: 20 }, () => text('http://shop/'))))).toEqual(
      new Set(['late']),
    );
    expect(pods.flatMap(({ requests }) => requests)).toHaveLength(20);
  });

  test.each([1500, 11_000])('a caller that blocks for %i ms in 60 TLS handshakes blames no pod', async (ms) => {
    const tls = selfSignedCertificate(['shop']);
    const pods = await Promise.all(['a', 'b', 'c', 'd'].map((name) => startPod(name, undefined, tls)));
    const { text, traffic } = await balanceOver(pods, { tls: { ca: tls.cert } });
    await text('https://shop/');
    const answers = Promise.all(Array.from({ length: 60 }, () => text('https://shop/')));
    standStill(ms);
    await answers;
    expect(traffic().map(({ failures }) => failures)).toEqual([0, 0, 0, 0]);
    expect(pods.flatMap(({ requests }) => requests)).toHaveLength(61);
  });

  test('calls that run out of time in a queue are limited, with OVERLOADED, until the load has passed', async () => {
    let freeAt = 0;
    const pod = await startPod('a', (_, response) => {
      freeAt = Math.max(freeAt, performance.now()) + 30;
      setTimeout(() => response.end('a'), freeAt - performance.now());
    });
    const { text, logs } = await balanceOver([pod]);
    const load = async (calls: number, gapMs: number) => {
      const answers: Promise<string>[] = [];
      for (let call = 0; call < calls; call++, await elapse(gapMs))
        answers.push(text('http://shop/', { timeout: 500 }).catch((error) => error.code));
      return Promise.all(answers);
    };
    expect(new Set((await load(500, 10)).slice(300))).toEqual(new Set(['a', 'OVERLOADED']));
    expect(new Set(await load(30, 60))).toEqual(new Set(['a']));
    expect(logs.join()).toMatch(/running out of time.*takes all its calls again/);
  });

  test('a pod with an open stream gets its share back after one 500', async () => {
    const [a, b] = await startPods('a', 'b');
    const { balancer, tally, text } = await balanceOver([a, b]);
    a.handler = (_, response) => response.write('event');
    let stream = await balancer.request('http://shop/');
    while (a.requests.length === 0) stream = await balancer.request('http://shop/');
    afterTest(() => stream.body.on('error', () => {}).destroy());
    a.handler = status(500);
    while ((await text('http://shop/')) === 'b');
    a.handler = undefined;
    expect((await tally(100)).a).toBeGreaterThan(35);
  });

  test('a pod that refuses shows as failing from its first refusal', async () => {
    const pods = await startPods('a', 'b', 'c', 'd');
    await pods[0].stop();
    const { tally, traffic } = await balanceOver(pods);
    await tally(20);
    expect(traffic().map(({ state }) => state)).toEqual([
      expect.stringMatching(/failing|ejected/),
      'healthy',
      'healthy',
      'healthy',
    ]);
  });

  test('timeouts.keep-alive closes an idle connection before the server would', async () => {
    const pod = await startPod('a');
    const { text } = await balanceOver([pod], { timeouts: { keepAlive: 300 } });
    await text('http://shop/', POST);
    expect(pod.sockets.size).toBe(1);
    await eventually(() => expect(pod.sockets.size).toBe(0), 2000);
  });
});

test.each([
  ['a Request', () => [new Request('http://shop/', { method: 'PUT', body: 'x' })]],
  ['a Blob', () => ['http://shop/', { method: 'PUT', body: new Blob(['x']) }]],
  ['its own Content-Length', () => ['http://shop/', { method: 'PUT', body: 'x', headers: { 'Content-Length': '1' } }]],
])('fetch repeats a PUT with %s', async (_, args) => {
  const [a, b] = [await startPod('a', status(503)), await startPod('b')];
  const { balancer } = await balanceOver([a, b], { strategy: (candidates) => candidates[0] });
  expect(await (await balancer.fetch(...(args() as [string]))).text()).toBe('b');
  expect([a, b].map(({ requests }) => String(requests[0].body))).toEqual(['x', 'x']);
});
