import type { ServerResponse } from 'node:http';
import type { TLSSocket } from 'node:tls';
import { describe, expect, test } from '@jest/globals';
import { Injectable } from '@nestjs/common';
import { DiscoveryClient } from 'nest-cloud-kubernetes/core';
import { LoadBalancer } from 'nest-cloud-kubernetes/loadbalancer';
import { Balancer } from 'nest-cloud-kubernetes/loadbalancer/internal';
import { selfSignedCertificate } from 'nest-cloud-kubernetes/testing';
import { getGlobalDispatcher, MockAgent, setGlobalDispatcher } from 'undici';
import { afterTest } from '../../../test/support/app.js';
import { useFastClock } from '../../../test/support/clock.js';
import { eventually } from '../../../test/support/eventually.js';
import { balanceInCluster, balanceOver, hang, inOrder, startPod, startPods, status } from './pods.js';

describe('a pod', () => {
  test('that terminates gets no new call, finishes its running one, and is disconnected', async () => {
    const { add, text, tally, traffic } = await balanceInCluster();
    let running: ServerResponse | undefined;
    const a = await startPod('a', (_, response) => (running = response));
    const handle = add(a);
    const slow = text('http://shop/', { method: 'POST' });
    await eventually(() => expect(running).toBeDefined());
    add(await startPod('b'));
    handle.terminate();
    await eventually(() => expect(traffic().map(({ state }) => state)).toEqual(['healthy', 'draining']));
    expect(await tally(20)).toEqual({ b: 20 });
    running!.end('done');
    expect(await slow).toBe('done');
    await eventually(() => expect(a.sockets.size).toBe(0));
    expect(traffic()).toHaveLength(1);
  });

  test('that keeps failing is ejected, and returns through a probe', async () => {
    useFastClock();
    const [a, b] = [await startPod('a', status(500)), await startPod('b')];
    const { tally, traffic, logs } = await balanceOver([a, b], { strategy: inOrder, ejection: { duration: '2s' } });
    expect(await tally(7)).toEqual({ 'status 500': 5, b: 2 });
    expect(traffic()[0]!.state).toBe('ejected');
    a.handler = undefined;
    await eventually(async () => expect(await tally(3)).toEqual({ a: 3 }));
    expect(logs.filter((line) => line.includes(`${a.url} of "shop"`))).toHaveLength(2);
  });

  test('is never ejected as the last one, nor with more than half', async () => {
    const pods = await startPods('a', 'b', 'c', 'd');
    await Promise.all(pods.map((pod) => pod.stop()));
    const { add, tally, traffic } = await balanceInCluster({
      strategy: 'round-robin',
      retry: { enabled: false },
      ejection: { duration: '1m' },
      circuitBreaker: { enabled: false },
    });
    const handles = pods.map((pod) => add(pod));
    await tally(40);
    const ejected = () => traffic().filter(({ state }) => state === 'ejected');
    expect(ejected()).toHaveLength(2);
    const kept = traffic().findIndex(({ state }) => state === 'ejected');
    for (const handle of handles.toSpliced(kept, 1)) handle.remove();
    await eventually(() => expect(traffic()).toHaveLength(1));
    expect([await tally(10), ejected()]).toEqual([{ CONNECT_FAILED: 10 }, []]);
  });
});

describe('a service', () => {
  test('refuses calls beyond its concurrency limit', async () => {
    const pod = await startPod('a', hang);
    const { text } = await balanceOver([pod], { maxConcurrentCalls: 1 });
    const controller = new AbortController();
    const held = text('http://shop/', { signal: controller.signal }).catch(() => {});
    await expect(text('http://shop/')).rejects.toMatchObject({ code: 'CONCURRENCY_LIMIT' });
    controller.abort();
    await held;
    pod.handler = undefined;
    expect(await text('http://shop/')).toBe('a');
  });

  test('has metrics, unless it does not exist', async () => {
    const pods = [await startPod('a', status(503)), await startPod('b')];
    const { tally, contributions } = await balanceOver(pods, { strategy: inOrder, ejection: { duration: '1m' } });
    await tally(8);
    await tally(1, 'http://nobody/');
    const metrics = contributions.metrics.flatMap((read) => read());
    const samples = (name: string) =>
      metrics.find((metric) => metric.name === `nest_cloud_loadbalancer_${name}`)!.samples;
    const labels = { service: 'shop', scheme: 'http', port: '' };
    expect(samples('calls_total')).toContainEqual({ labels: { ...labels, outcome: 'success' }, value: 8 });
    expect([samples('retries_total'), samples('ejections_total')]).toEqual([
      [{ labels, value: 5 }],
      [{ labels, value: 1 }],
    ]);
    expect((samples('call_duration_seconds')[0] as any).counts.reduce((a: number, b: number) => a + b)).toBe(8);
  });
});

describe('names', () => {
  test.each([
    ['http://shop/', 'web', 'shop'],
    ['http://shop.default/', 'web', 'shop.default'],
    ['http://shop.default.svc.cluster.local/', 'web', 'shop.default.svc.cluster.local'],
    ['http://shop:9090/', 'metrics', 'shop:9090'],
    ['http://shop:metrics/', 'metrics', 'shop'],
    ['http://_metrics._tcp.shop.default/', 'metrics', 'shop.default'],
  ])('%s reaches %s as %s', async (url, name, host) => {
    const { api, add, text, balancer } = await balanceInCluster();
    api.addService('shop', { ports: { http: 80, metrics: 9090 } });
    const pods = await startPods('web', 'metrics');
    add(pods[0]!);
    add(pods[1]!, { portName: 'metrics' });
    expect([await text(url), await (await balancer.fetch(url)).text()]).toEqual([name, name]);
    expect(pods.flatMap(({ requests }) => requests.map(({ headers }) => headers.host))).toEqual([host, host]);
  });

  test.each([
    ['http://nobody/', 'unknown-service'],
    ['http://asleep/', 'none-ready'],
    ['http://hidden/', 'filtered-out'],
    ['http://shop:81/', 'no-such-port'],
  ])('%s has no instances: %s', async (url, reason) => {
    const { api, add, text, balancer } = await balanceInCluster(
      {},
      { filter: (service: any) => service.metadata.name !== 'hidden' },
    );
    const pod = await startPod('a');
    add(pod);
    add(pod, { podName: 'b', ready: false }, 'asleep');
    api.addService('hidden');
    await expect(text(url)).rejects.toMatchObject({ code: 'NO_INSTANCES', reason, attempts: 0 });
    await expect(balancer.fetch(url)).rejects.toMatchObject({ code: 'NO_INSTANCES', reason });
  });

  test('with Kubernetes off, the error says so', async () => {
    const { balancer } = await balanceOver([await startPod('a')]);
    await expect(balancer.choose('other')).rejects.toMatchObject({ code: 'NO_INSTANCES', reason: 'switched-off' });
  });

  test('an outside host passes through with no API call, retry or change', async () => {
    const { api, text } = await balanceInCluster();
    const outside = await startPod('outside', status(503));
    api.requests.length = 0;
    expect(await text(`${outside.url}/a?b`)).toBe('status 503');
    expect(outside.requests).toMatchObject([{ url: '/a?b', headers: { host: `127.0.0.1:${outside.port}` } }]);
    expect(api.requests).toEqual([]);
  });

  test('across all namespaces, a.b is a service only if it exists', async () => {
    const [before, outside] = [getGlobalDispatcher(), new MockAgent()];
    outside.disableNetConnect();
    outside.get('http://site.test').intercept({ path: '/' }).reply(200, 'site');
    setGlobalDispatcher(outside);
    afterTest(() => setGlobalDispatcher(before));
    const { add, text } = await balanceInCluster({}, { allNamespaces: true });
    add(await startPod('a'), { namespace: 'test' });
    expect([await text('http://shop.test/'), await text('http://site.test/')]).toEqual(['a', 'site']);
    outside.get('http://shop.test.svc.clusterset.local').intercept({ path: '/' }).reply(200, 'all clusters');
    expect(await text('http://shop.test.svc.clusterset.local/')).toBe('all clusters');
    await expect(text('http://shop.test:81/')).rejects.toMatchObject({ reason: 'no-such-port' });
  });

  test.each([
    ['port numbers', (i: number) => ['shop', 1000 + i] as const],
    ['port names', (i: number) => ['shop', `p${i}`] as const],
    ['cluster domains', (i: number) => [`shop.default.svc.d${i}`, undefined] as const],
  ])('made-up %s leave few services behind', async (_, nth) => {
    const { app, add, balancer } = await balanceInCluster();
    add(await startPod('a'));
    for (let i = 0; i < 60; i++) {
      const [service, port] = nth(i);
      await balancer.choose(service, { port }).catch(() => {});
    }
    expect(app.get(Balancer).services().length).toBeLessThan(20);
    expect(app.get(DiscoveryClient).followed().length).toBeLessThan(40);
  });

  test('made-up names leave few watches behind', async () => {
    const { api, tally } = await balanceInCluster();
    for (let i = 0; i < 80; i++) await tally(1, `http://nobody-${i}/`);
    await eventually(() => expect(api.openWatches).toBeLessThan(70));
  });
});

describe('TLS', () => {
  const server = selfSignedCertificate(['shop']);

  test("checks the service's name, whatever Host says, and can show a client certificate", async () => {
    const client = selfSignedCertificate(['caller']);
    const pod = await startPod('a', undefined, { ...server, requestCert: true, ca: client.cert });
    const { add, text } = await balanceInCluster({ tls: { ca: server.cert }, clients: { shop: { tls: client } } });
    add(pod, { portName: 'https' });
    expect(await text('https://shop/')).toBe('a');
    expect(await text('https://shop/', { headers: { Host: 'site.test' } })).toBe('a');
    const seen = pod.requests.map(({ headers, socket }) => [
      headers.host,
      (socket as TLSSocket & { servername: string }).servername,
    ]);
    expect(seen).toEqual([
      ['shop', 'shop'],
      ['site.test', 'shop'],
    ]);
  });

  test('refuses a certificate for another name, or of an unknown authority', async () => {
    const pod = await startPod('a', undefined, server);
    const { add, text } = await balanceInCluster({ clients: { till: { tls: { ca: server.cert } } } });
    add(pod, { portName: 'https' });
    add(pod, { portName: 'https', podName: 'b' }, 'till');
    await expect(text('https://shop/')).rejects.toMatchObject({ cause: { code: 'DEPTH_ZERO_SELF_SIGNED_CERT' } });
    await expect(text('https://till/')).rejects.toMatchObject({ cause: { code: 'ERR_TLS_CERT_ALTNAME_INVALID' } });
  });

  test('is never downgraded', async () => {
    const plain = await startPod('a');
    const { text } = await balanceOver([plain]);
    await expect(text('https://shop/')).rejects.toMatchObject({ service: 'shop' });
    expect(plain.requests).toEqual([]);
  });
});

test("calls work in every one of Nest's closing hooks, and then none is left", async () => {
  const answers: string[] = [];
  @Injectable()
  class Farewell {
    constructor(private readonly balancer: LoadBalancer) {}
    call = async () => void answers.push(await (await this.balancer.fetch('http://shop/')).text());
    onModuleDestroy = this.call;
    beforeApplicationShutdown = this.call;
    onApplicationShutdown = this.call;
  }
  const pod = await startPod('a', (request, response) => request.url === '/' && response.end('bye'));
  const { app, text } = await balanceOver([pod], {}, { providers: [Farewell] });
  const unanswered = text('http://shop/never').catch((error) => error.code);
  await app.close();
  expect([answers, await unanswered]).toEqual([['bye', 'bye', 'bye'], 'CLOSED']);
  await expect(text('http://shop/')).rejects.toMatchObject({ code: 'CLOSED' });
  await eventually(() => expect(pod.sockets.size).toBe(0));
  // The test's own clean-up closes the app once more.
  Object.assign(app.get(Farewell), {
    onModuleDestroy: undefined,
    beforeApplicationShutdown: undefined,
    onApplicationShutdown: undefined,
  });
});
