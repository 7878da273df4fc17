import { getEventListeners } from 'node:events';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { describe, expect, test } from '@jest/globals';
import { Injectable, Module } from '@nestjs/common';
import { Test } from '@nestjs/testing';
import axios from 'axios';
import fc from 'fast-check';
import {
  type ClientRequest,
  del,
  get,
  head,
  type Next,
  patch,
  post,
  put,
  ServiceClient,
  ServiceClientModule,
} from 'nest-cloud-kubernetes/http';
import * as v from 'valibot';
import { z } from 'zod';
import { boot } from '../../../test/support/app.js';
import { eventually } from '../../../test/support/eventually.js';
import { balanceOver, type Handler, hang, reset, startPod, status } from '../../loadbalancer/test/pods.js';
import { answer, classOf, connect, everything, Item, json } from './support.js';

describe('a request', () => {
  test('has its method, path, query and headers', async () => {
    const item = get('/items/:id/parts/:part', { headers: { 'X-Route': 'r', 'X-Both': 'route' } });
    const routes = { item, put: put('/a'), patch: patch('/a:batch'), del: del('/'), post: post('') };
    const { shop, pod, last } = await connect(routes, undefined, { path: '/v1/', headers: { 'x-client': 'c' } });
    await shop.item({
      params: { id: 'a/b?c#d %2F é', part: 7 },
      query: { q: 'a&b=c+', tag: ['x', 'y'], none: undefined, at: new Date(0), on: false },
      headers: { 'x-both': 'call' },
    });
    expect(last().url).toBe(
      '/v1/items/a%2Fb%3Fc%23d%20%252F%20%C3%A9/parts/7?q=a%26b%3Dc%2B&tag=x&tag=y&at=1970-01-01T00%3A00%3A00.000Z&on=false',
    );
    expect(last().headers).toMatchObject({ host: 'shop', 'x-client': 'c', 'x-route': 'r', 'x-both': 'call' });
    for (const call of [shop.put, shop.patch, shop.del, shop.post]) await call();
    expect(pod.requests.slice(1).map(({ method, url }) => `${method} ${url}`)).toEqual([
      'PUT /v1/a',
      'PATCH /v1/a:batch',
      'DELETE /v1/',
      'POST /v1',
    ]);
  });

  test('reaches its own route with the very values given, whatever they are', async () => {
    const { shop, last } = await connect({ item: get('/items/:id/price') });
    const unit = fc.oneof(
      fc.constantFrom(...'./\\%?#&=+ \r\n\0;'.split('')),
      fc.string({ unit: 'binary', maxLength: 1 }),
    );
    const value = fc.string({ unit, maxLength: 8 });
    const arrives = async (id: string, name: string, given: string) => {
      fc.pre(!['', '.', '..'].includes(id));
      await shop.item({ params: { id }, query: { [name]: given } });
      const url = new URL(last().url!, 'http://shop');
      expect(url.pathname.split('/').map(decodeURIComponent)).toEqual(['', 'items', id, 'price']);
      expect([...url.searchParams]).toEqual([[name, given]]);
    };
    await fc.assert(fc.asyncProperty(value, value, value, arrives), { seed: 5, numRuns: 200 });
  });

  test.each([
    ...['', '.', '..', undefined, null, NaN, {}, ['a'], '\ud800'].map((id) => ({ params: { id } })),
    { params: { id: 1 }, query: { nested: new Map() } },
    { params: { id: 1 }, query: { nested: { 'a]': 1 } } },
    { params: { id: 1 }, query: { page: NaN } },
    { params: { id: 1 }, query: 'a=b' },
    ...[NaN, new Set([1]), new Map(), new Date(NaN), new Blob([])].map((lost) => ({
      params: { id: 1 },
      body: [{ lost }],
    })),
    { params: { id: 1 }, signal: 'soon' },
  ])('is refused, and not sent, for %p', async (call) => {
    const { shop, pod } = await connect({ add: post('/items/:id') });
    await expect(shop.add(call as any)).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' });
    expect(pod.requests).toHaveLength(0);
  });

  test.each([
    [undefined, () => ({ a: 'é' }), 'application/json', '{"a":"é"}'],
    [undefined, () => null, 'application/json', 'null'],
    [undefined, () => 'é', 'text/plain; charset=utf-8', 'é'],
    ['json', () => 'é', 'application/json', '"é"'],
    ['form', () => ({ a: [1, 'b c'] }), 'application/x-www-form-urlencoded', 'a=1&a=b%20c'],
    [undefined, () => new URLSearchParams('a=1'), 'application/x-www-form-urlencoded', 'a=1'],
    [undefined, () => Buffer.from('raw'), 'application/octet-stream', 'raw'],
    [undefined, () => Uint8Array.of(65).buffer, 'application/octet-stream', 'A'],
    [undefined, () => new Blob(['a,b'], { type: 'text/csv' }), 'text/csv', 'a,b'],
    [undefined, () => Readable.from(['a', 'b']), 'application/octet-stream', 'ab'],
    [undefined, () => new Blob(['web']).stream(), 'application/octet-stream', 'web'],
  ] as const)('encodes body %#', async (bodyType, body, type, sent) => {
    const { shop, last } = await connect({ add: post('/', { bodyType }) });
    await shop.add({ body: body() });
    expect([last().headers['content-type'], String(last().body)]).toEqual([type, sent]);
  });

  test('encodes multipart from a FormData or an object', async () => {
    const { shop, last } = await connect({ form: post('/'), fields: post('/', { bodyType: 'multipart' }) });
    const file = new File(['a,b'], 'list.csv');
    const form = new FormData();
    form.append('note', 'é');
    form.append('file', file);
    for (const call of [() => shop.form({ body: form }), () => shop.fields({ body: { note: 'é', file } })]) {
      await call();
      const got = await new Response(last().body, { headers: last().headers as any }).formData();
      const sent = got.get('file') as File;
      expect([got.get('note'), sent.name, await sent.text()]).toEqual(['é', 'list.csv', 'a,b']);
    }
  });

  test.each([undefined, 'multipart'] as const)(
    'says what to use in place of the form-data package',
    async (bodyType) => {
      const { shop, pod } = await connect({ add: post('/', { bodyType }) });
      const body = axios.toFormData({ note: 'é' });
      const message = expect.stringMatching(/form-data package.*global FormData/);
      await expect(shop.add({ body })).rejects.toMatchObject({ code: 'INVALID_ARGUMENT', message });
      expect(pod.requests).toHaveLength(0);
    },
  );

  test('sends what its schemas give, and keeps a refused value out of the error', async () => {
    const body = v.object({ name: v.pipe(v.string(), v.trim()), pin: v.optional(v.number()) });
    const query = z.object({ page: z.number().default(1) }).refine(async () => true);
    const { shop, pod, last } = await connect({ add: post('/', { body, query }) });
    await shop.add({ body: { name: ' a ' } });
    expect([last().url, String(last().body)]).toEqual(['/?page=1', '{"name":"a"}']);
    const error: any = await shop.add({ body: { name: 'a', pin: 'hush' as any } }).catch((error) => error);
    expect(error).toMatchObject({ code: 'INVALID_ARGUMENT', message: expect.stringContaining('"pin"') });
    expect([error.issues.length, pod.requests.length]).toEqual([1, 1]);
    expect(everything(error)).not.toContain('hush');
  });
});

describe('a result', () => {
  test.each([
    [json({ a: 1 }), undefined, { a: 1 }],
    [answer('\ufeff[1]', 'application/problem+json'), undefined, [1]],
    [answer('007', 'text/html'), undefined, '007'],
    [answer('', 'text/plain'), undefined, ''],
    [answer('plain'), undefined, 'plain'],
    [answer(Buffer.of(255), 'image/png'), undefined, Buffer.of(255)],
    [answer('', 'application/json', 204), undefined, undefined],
    [answer('7', 'text/html'), 'json', 7],
    [json([1]), 'text', '[1]'],
    [json([1]), 'binary', Buffer.from('[1]')],
    [json('é'.repeat(200_000)), undefined, 'é'.repeat(200_000)],
  ] as const)('is decoded: %#', async (handler, responseType, result) => {
    const { shop } = await connect({ read: get('/', { responseType }) }, [handler]);
    expect(await shop.read()).toEqual(result);
  });

  test('is checked by its schema', async () => {
    const { shop, pod } = await connect({ item: get('/', { response: Item }) }, [json({ id: 'a', price: 1, x: 2 })]);
    expect(await shop.item()).toEqual({ id: 'a', price: 1 });
    pod.handler = json({ id: 'a' });
    await expect(shop.item()).rejects.toMatchObject({ code: 'INVALID_RESPONSE', pod: pod.url, attempts: 1 });
    pod.handler = answer('hush', 'application/json');
    const error: any = await shop.item().catch((error) => error);
    expect(error.code).toBe('INVALID_RESPONSE');
    expect(everything(error)).not.toContain('hush');
  });

  test('can have its status and headers', async () => {
    const { shop } = await connect({ full: get('/', { fullResponse: true }), head: head('/') }, [json([1], 201)]);
    const headers = { 'content-type': 'application/json; charset=utf-8' };
    expect(await shop.full()).toMatchObject({ status: 201, headers, body: [1] });
    expect(await shop.head()).toMatchObject({ status: 201, headers, body: undefined });
  });

  test('is refused past the size limit, unless it streams', async () => {
    const routes = { whole: get('/'), streamed: get('/', { responseType: 'stream' }) };
    const { shop, traffic } = await connect(routes, [answer('x'.repeat(3_000_000))], { maxResponseSize: '1KB' });
    await expect(shop.whole()).rejects.toMatchObject({ code: 'RESPONSE_TOO_LARGE' });
    expect(await text(await shop.streamed())).toHaveLength(3_000_000);
    (await shop.streamed()).destroy();
    expect(traffic()).toMatchObject([{ attempts: 3, failures: 0, inFlight: 0 }]);
  });

  test('that breaks off is fetched whole from another pod', async () => {
    const half: Handler = (request, response) => response.write('{"id":', () => request.socket.destroy());
    const { shop } = await connect({ item: get('/') }, [half, json({ id: 'b' })]);
    expect(await shop.item()).toEqual({ id: 'b' });
  });
});

describe('a failure', () => {
  test('names the service, pod, attempts and route, and shows no credentials', async () => {
    const refuse: Handler = (_, response) =>
      response.writeHead(403, { 'set-cookie': 'id=hush', 'content-type': 'application/json' }).end('{"echo":"hush"}');
    const { shop } = await connect({ item: get('/items/:id') }, [reset, refuse]);
    const call = { params: { id: 'hush' }, query: { key: 'hush' }, headers: { authorization: 'hush' } };
    const error: any = await shop.item(call).catch((error) => error);
    expect(error).toMatchObject({ code: 'ERROR_STATUS', status: 403, service: 'shop', attempts: 2 });
    expect(error.message).toMatch(/"shop" \(2 attempts: http:.*GET \/items\/:id .*403/);
    expect([error.body, error.headers['set-cookie']]).toEqual([{ echo: 'hush' }, 'id=hush']);
    expect(everything(error)).not.toContain('hush');
  });

  test('can be dismissed if it is 404, or decoded', async () => {
    const decodeError = (error: any) => (error.status === 409 ? new RangeError(error.body.why) : undefined);
    const routes = { maybe: get('/', { dismiss404: true, response: Item }), sure: get('/') };
    const { shop, pod } = await connect(routes, [status(404)], { decodeError });
    expect(await shop.maybe()).toBeUndefined();
    await expect(shop.sure()).rejects.toMatchObject({ status: 404 });
    pod.handler = json({ why: 'sold out' }, 409);
    await expect(shop.maybe()).rejects.toEqual(new RangeError('sold out'));
  });

  test("falls back in an outage and while the circuit is open, but not for the caller's own mistakes", async () => {
    const item = get('/:id', { timeout: '5s', fallback: (error, { params }) => `${params.id} ${error.code}` });
    const { shop, pod } = await connect({ item }, [status(400)]);
    const call = (more = {}) => shop.item({ params: { id: 'a' }, ...more });
    await expect(call()).rejects.toMatchObject({ status: 400 });
    await expect(call({ signal: AbortSignal.abort() })).rejects.toMatchObject({ name: 'AbortError' });
    pod.handler = hang;
    expect(await call({ timeout: 50 })).toBe('a CALL_TIMEOUT');
    pod.handler = status(500);
    expect(await call()).toBe('a ERROR_STATUS');

    const gone = await connect({ item });
    await gone.pod.stop();
    const callGone = () => gone.shop.item({ params: { id: 'b' } });
    expect(await Promise.all(Array.from({ length: 20 }, callGone))).toContain('b CONNECT_FAILED');
    expect(await callGone()).toBe('b CIRCUIT_OPEN');
  });

  test('by one signal ends many calls, with one listener', async () => {
    const { shop, pod } = await connect({ read: get('/') }, [hang]);
    const controller = new AbortController();
    const calls = Array.from({ length: 20 }, () => shop.read({ signal: controller.signal }).catch((error) => error));
    await eventually(() => expect(pod.requests).toHaveLength(20));
    expect(getEventListeners(controller.signal, 'abort')).toHaveLength(1);
    controller.abort('enough');
    expect(new Set(await Promise.all(calls))).toEqual(new Set(['enough']));
  });

  test('of a POST is retried only on an idempotent route', async () => {
    const { shop } = await connect({ once: post('/'), again: post('/', { idempotent: true }) }, [reset, json('ok')]);
    await expect(shop.once()).rejects.toMatchObject({ code: 'CONNECTION_LOST' });
    expect(await shop.again()).toBe('ok');
  });
});

describe('a client', () => {
  @Injectable()
  class Tokens {
    issued = 0;
  }
  @Module({ providers: [Tokens], exports: [Tokens] })
  class TokensModule {}

  test('has interceptors, which can be injected into, nest, and send again', async () => {
    @Injectable()
    class Auth {
      constructor(private readonly tokens: Tokens) {}
      async intercept(request: ClientRequest, next: Next) {
        const send = () => next({ ...request, headers: { ...request.headers, token: `t${++this.tokens.issued}` } });
        const response = await send();
        return response.status === 401 ? send() : response;
      }
    }
    @ServiceClient('shop', { interceptors: [Auth] })
    class Shop {
      constructor(readonly tokens: Tokens) {}
      item = get('/items/:id');
    }
    const trace = (request: ClientRequest, next: Next) => {
      request.headers.span = `${request.service} ${request.route}`;
      return next(request);
    };
    const pod = await startPod('a', ({ headers }, response) =>
      response.writeHead(headers.token === 't2' ? 200 : 401).end(headers.span),
    );
    const imports = [ServiceClientModule.register([Shop], { imports: [TokensModule], interceptors: [trace] })];
    const shop = (await balanceOver([pod], {}, { imports })).app.get(Shop);
    expect(await shop.item({ params: { id: 1 } })).toBe('shop /items/:id');
    expect(shop.tokens.issued).toBe(2);
  });

  test('has metrics by route template and status class, which no argument can add to', async () => {
    const routes = { item: get('/items/:id'), twin: get('/items/:id'), unused: get('/unused') };
    const { shop, pod, contributions } = await connect(routes);
    for (const [id, handler] of [json(1), json(1, 201), status(404), reset].entries()) {
      pod.handler = handler;
      await (id % 2 ? shop.item : shop.twin)({ params: { id } }).catch(() => {});
    }
    const [metric] = contributions.metrics.flatMap((read) => read()).filter(({ name }) => name.includes('_client_'));
    const totals = metric.samples.map(({ labels, counts }: any) => [
      labels,
      counts.reduce((a: number, b: number) => a + b),
    ]);
    const labels = (status: string) => ({ service: 'shop', method: 'GET', route: '/items/:id', status });
    expect(totals).toEqual([
      [labels('none'), 1],
      [labels('2xx'), 2],
      [labels('4xx'), 1],
    ]);
  });

  test('with a fixed url asks no discovery', async () => {
    const outside = await startPod('outside');
    const { shop } = await connect({ read: get('/a') }, undefined, { url: `${outside.url}/api/`, path: '/v2' });
    expect(await shop.read()).toBe('outside');
    expect(outside.requests[0]).toMatchObject({ url: '/api/v2/a', headers: { host: `127.0.0.1:${outside.port}` } });
  });

  test('can be replaced in a test, with no balancer', async () => {
    const Shop = classOf({ read: get('/') });
    const builder = Test.createTestingModule({ imports: [ServiceClientModule.register([Shop])] });
    const module = await builder
      .overrideProvider(Shop)
      .useValue({ read: async () => 'fake' })
      .compile();
    expect(await module.get(Shop).read()).toBe('fake');
    await expect(new Shop().read()).rejects.toMatchObject({ code: 'CLIENT_NOT_REGISTERED' });
  });

  test('stops the boot without the balancer or its decorator', async () => {
    await expect(boot({ imports: [ServiceClientModule.register([classOf({})])] })).rejects.toThrow(
      'LoadBalancerModule',
    );
    expect(() => ServiceClientModule.register([Tokens])).toThrow('@ServiceClient');
    expect(() => ServiceClientModule.register([classOf({}, {}, 'http://shop')])).toThrow('must name a service');
  });

  test.each([
    [get('/items?x=hush'), {}, 'query'],
    [get('/items/{id}'), {}, ':id'],
    [get('/items{/:id'), {}, 'brace'],
    [get('/'), { path: '/v:version/api' }, 'parameters'],
    [get('/', { response: class Bare {} }), {}, 'class-validator'],
    [get('/a/../b'), {}, 'segment'],
    [get('/', { timeout: 'soon' }), {}, 'timeout'],
    [get('/', { respons: Item } as any), {}, 'respons'],
    [get('/', { response: {} as any }), {}, 'Standard Schema'],
    [get('/'), { url: 'http://me:hush@shop' }, 'no credentials'],
    [get('/'), { maxResponseSize: 'big' }, 'maxResponseSize'],
  ])('stops the boot for bad declaration %#', async (route, options, hint) => {
    const error = await connect({ route }, undefined, options).catch((error) => error);
    expect(error).toMatchObject({ code: 'INVALID_CLIENT', message: expect.stringContaining(hint) });
    expect(error.message).not.toContain('hush');
  });
});
