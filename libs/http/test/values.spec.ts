import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from '@jest/globals';
import { Inject, Injectable } from '@nestjs/common';
import { type } from 'arktype';
import { Type } from 'class-transformer';
import { Allow, IsInt, IsString, Validate, ValidateNested, ValidatorConstraint } from 'class-validator';
import { type ClientRequest, get, head, type Next, post, ServiceClientModule, typed } from 'nest-cloud-kubernetes/http';
import * as v from 'valibot';
import { z } from 'zod';
import { moduleOf } from '../../../test/support/app.js';
import { balanceOver, type Handler, hang, startPod } from '../../loadbalancer/test/pods.js';
import { answer, classOf, connect, everything, Item, json } from './support.js';

const LONG = '1790123456789012345';
const raw = (body: string) => answer(body, 'application/json');

describe('a whole number beyond 2^53', () => {
  test('is its digits where no schema wants a bigint, and all else is as JSON.parse has it', async () => {
    const body = `{"a":1,"a":[${LONG},-9007199254740992,9007199254740991,0.${LONG},1e30,"${LONG}"],"__proto__":1}`;
    const { shop } = await connect({ read: get('/') }, [raw(body)]);
    expect(Object.entries((await shop.read()) as object)).toEqual([
      ['a', [LONG, '-9007199254740992', 9007199254740991, Number(`0.${LONG}`), 1e30, LONG]],
      ['__proto__', 1],
    ]);
  });

  test.each([
    z.object({ ids: z.array(z.bigint()), text: z.string(), n: z.number() }),
    z.union([z.null(), z.string(), z.object({ ids: z.bigint().array(), text: z.string(), n: z.number() })]),
    v.object({ ids: v.array(v.bigint('no')), text: v.string(), n: v.number() }),
    v.union([v.null(), v.string(), v.object({ ids: v.array(v.bigint()), text: v.string(), n: v.number() })]),
    type({ ids: 'bigint[]', text: 'string', n: 'number' }),
  ])('is a bigint where schema %# wants one, as is a small one', async (response) => {
    const { shop } = await connect({ read: get('/', { response }) }, [raw(`{"ids":[${LONG},7],"text":${LONG},"n":7}`)]);
    expect(await shop.read()).toEqual({ ids: [BigInt(LONG), 7n], text: LONG, n: 7 });
  });

  test('is refused, with the remedy, by a schema that wants a number', async () => {
    const read = get('/', { response: z.object({ id: z.number() }) });
    const error: any = await (await connect({ read }, [raw(`{"id":${LONG}}`)])).shop.read().catch((error) => error);
    expect(error).toMatchObject({ code: 'INVALID_RESPONSE', message: expect.stringMatching(/"id".*2\^53.*bigint/) });
    expect(everything(error)).not.toContain(LONG);
  });

  test('is sent as a number', async () => {
    const { shop, last } = await connect({ add: post('/') });
    await shop.add({ body: { id: BigInt(LONG), at: new Date(0), text: '1n' } });
    expect(String(last().body)).toBe(`{"id":${LONG},"at":"1970-01-01T00:00:00.000Z","text":"1n"}`);
  });
});

describe('an answer', () => {
  const encoded =
    (coding: string, body: Buffer, code = 200): Handler =>
    (_, response) =>
      response.writeHead(code, { 'content-type': 'application/json', 'Content-Encoding': coding }).end(body);

  test.each([
    ['text/plain; charset=ISO-8859-1', Buffer.from('Malmö', 'latin1')],
    ['text/plain;Charset="utf-16le"', Buffer.from('Malmö', 'utf16le')],
    ['application/json; charset=iso-8859-1', Buffer.from('"Malmö"', 'latin1')],
  ])('is read as %s', async (contentType, body) => {
    expect(await (await connect({ read: get('/') }, [answer(body, contentType)])).shop.read()).toBe('Malmö');
  });

  test.each(['text/plain', 'text/plain; charset=klingon'])('is refused where it is not %s', async (contentType) => {
    const { shop } = await connect({ read: get('/') }, [answer(Buffer.from('Malmö', 'latin1'), contentType)]);
    await expect(shop.read()).rejects.toMatchObject({
      code: 'INVALID_RESPONSE',
      message: expect.stringContaining('charset'),
    });
  });

  test.each([
    ['gzip', gzipSync('[1]')],
    ['deflate', deflateSync('[1]')],
    ['BR', brotliCompressSync('[1]')],
    ['gzip, br', brotliCompressSync(gzipSync('[1]'))],
    ['identity', Buffer.from('[1]')],
  ])('is decoded from %s, whole, streamed or as an error', async (coding, body) => {
    const routes = {
      full: get('/', { fullResponse: true }),
      stream: get('/', { responseType: 'stream' }),
      head: head('/'),
    };
    const { shop, pod } = await connect(routes, [encoded(coding, body)]);
    const full = await shop.full();
    expect([full.body, full.headers['content-encoding']]).toEqual([[1], undefined]);
    expect(await text(await shop.stream())).toBe('[1]');
    expect((await shop.head()).status).toBe(200);
    pod.handler = encoded(coding, body, 400);
    await expect(shop.full()).rejects.toMatchObject({ status: 400, body: [1] });
  });

  test.each([
    ['RESPONSE_TOO_LARGE', encoded('gzip', gzipSync(' '.repeat(100_000)))],
    ['INVALID_RESPONSE', encoded('gzip', gzipSync('[1]').subarray(0, 12))],
    ['INVALID_RESPONSE', encoded('constructor', Buffer.from('[1]'))],
    ['ERROR_STATUS', encoded('gzip', Buffer.from('[1]'), 500)],
  ])('that cannot be decompressed is %s', async (code, handler) => {
    const { shop } = await connect({ read: get('/', { maxResponseSize: '1KB' }) }, [handler]);
    await expect(shop.read()).rejects.toMatchObject({ code });
  });

  test('is asked for as JSON by a route with a schema', async () => {
    const prefersXml: Handler = (request, response) =>
      (request.headers.accept?.includes('json') ? json({ id: 'a', price: 1 }) : answer('<a/>', 'text/xml'))(
        request,
        response,
      );
    const { shop } = await connect({ a: get('/', { response: Item }), b: get('/', { response: typed<object>() }) }, [
      prefersXml,
    ]);
    expect([await shop.a(), await shop.b()]).toEqual(Array(2).fill({ id: 'a', price: 1 }));
  });

  test('is rejected by an asynchronous refinement that rejects, and the process lives', async () => {
    const schema = z.object({}).refine(() => Promise.reject(new RangeError('no database')));
    const { shop } = await connect({ read: get('/', { response: schema }), add: post('/', { body: schema }) });
    await expect(shop.read()).rejects.toThrow('no database');
    await expect(shop.add({ body: {} })).rejects.toThrow('no database');
  });
});

describe('a redirect', () => {
  const redirect =
    (code: number, location: string): Handler =>
    ({ url, method, body, headers }, response) =>
      url === '/a/old'
        ? response.writeHead(code, { location }).end()
        : response.end(`${method} ${url} ${String(body)} ${headers['content-type']}`);

  test.each([
    [303, '/new?x=1#top', 'GET /new?x=1  undefined'],
    [303, 'http://shop/new', 'GET /new  undefined'],
    [307, 'new', 'POST /a/new [1] application/json'],
    [308, '//SHOP:80/new', 'POST /new [1] application/json'],
  ])('%i to %s is followed', async (code, location, seen) => {
    const { shop } = await connect({ add: post('/a/old') }, [redirect(code, location)]);
    expect(await shop.add({ body: [1] })).toBe(seen);
  });

  test('to the address of the pod that answered is followed, and one to another host is not', async () => {
    const outside = await startPod('outside');
    const { shop, pod } = await connect({ read: get('/a/old'), manual: get('/a/old', { followRedirects: false }) });
    pod.handler = redirect(302, `${pod.url}/new`);
    expect(await shop.read()).toMatch('GET /new');
    await expect(shop.manual()).rejects.toMatchObject({ status: 302 });
    for (const location of [outside.url, outside.url.slice('http:'.length), 'https://shop/', 'http://[', '/a/old']) {
      pod.handler = redirect(303, location);
      await expect(shop.read()).rejects.toMatchObject({ code: 'ERROR_STATUS', status: 303 });
    }
    expect(outside.requests).toHaveLength(0);
  });

  test('that would lose the body is not followed', async () => {
    const { shop, pod } = await connect({ add: post('/a/old') }, [redirect(302, '/new')]);
    await expect(shop.add({ body: [1] })).rejects.toMatchObject({ status: 302 });
    pod.handler = redirect(307, '/new');
    await expect(shop.add({ body: Readable.from(['a']) })).rejects.toMatchObject({ status: 307 });
  });

  test("stays within the call's time limit", async () => {
    const { shop } = await connect({ read: get('/a/old') }, [
      (request, response) => (request.url === '/new' ? hang : redirect(303, '/new'))(request, response),
    ]);
    await expect(shop.read({ timeout: 200 })).rejects.toMatchObject({ code: 'CALL_TIMEOUT' });
  });
});

describe('a request', () => {
  test.each([
    ['/v:id/items', { id: 2 }, '/v2/items'],
    ['/api/v:id', { id: 2 }, '/api/v2'],
    ['/items:batch', {}, '/items:batch'],
    ['/files/:id.json', { id: 'a.b' }, '/files/a.b.json'],
    ['/jobs/:id:cancel', { id: 'a:b' }, '/jobs/a%3Ab:cancel'],
    ['/a\\:b/c::d/:"the id"', { 'the id': 1 }, '/a:b/c:d/1'],
    ['städte/:név', { név: 'é' }, '/st%C3%A4dte/%C3%A9'],
    ['/a%20b/Items(:id)', { id: 1 }, '/a%20b/Items(1)'],
    ['/n/:id(^(\\d)+).png/:rest?', { id: 1 }, '/n/1.png'],
    ['/users{/:id{/:part}}/all', { id: 1 }, '/users/1/all'],
    ['/files/*path', { path: 'a b/c' }, '/files/a%20b/c'],
    ['/files/{*path}', { path: ['a/b', 'c'] }, '/files/a%2Fb/c'],
    ['/files/*', { '*': 'a/b' }, '/files/a/b'],
    ['/files/(.*)', {}, '/files/'],
  ])('fills in %s', async (path, params, url) => {
    const { shop, last } = await connect({ read: get(path) });
    await shop.read({ params });
    expect(last().url).toBe(url);
  });

  test.each([
    ['/v:id/items', {}],
    ['/files/*path', { path: 'a/../b' }],
    ['/files/*path', { path: [] }],
    ['/:from-:to', { from: 'a', to: 'b-c' }],
    ['/:file{.:ext}', { file: 'a.b' }],
    ['/a{/:x}{/:y}', { y: 1 }],
    ['/a{/:x/:y}', { y: 1 }],
  ])('is refused where %s would deliver %j as something else', async (path, params) => {
    const { shop } = await connect({ read: get(path) });
    await expect(shop.read({ params })).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' });
  });

  test('has nested fields in brackets, and lists as the route says', async () => {
    const { shop, last } = await connect({ find: get('/', { querySeparators: { ids: ',' } }) });
    await shop.find({ query: { price: { min: 2, in: ['a', 'b'] }, sort: [{ by: 'x' }], ids: [1, 2] } });
    expect(decodeURIComponent(last().url!)).toBe('/?price[min]=2&price[in]=a&price[in]=b&sort[0][by]=x&ids=1,2');
    await expect(shop.find({ query: { ids: ['a,b'] } })).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' });
  });

  test.each([{ 'content-length': '999' }, { 'transfer-encoding': 'chunked' }])(
    "frames its own body under an incoming request's %j",
    async (framing) => {
      const { shop, last } = await connect({ add: post('/'), read: get('/') });
      const old = { 'content-type': 'text/csv', 'content-encoding': 'gzip' };
      const headers = { ...framing, ...old, connection: 'close', expect: '100-continue', ':path': '/', tenant: 't' };
      await shop.add({ headers, body: [1] });
      expect(last().headers).toMatchObject({ 'content-length': '3', 'content-type': 'application/json', tenant: 't' });
      expect(last().headers).not.toHaveProperty('content-encoding');
      await shop.read({ headers });
      expect(last().headers).not.toHaveProperty('content-length');
    },
  );

  test('keeps the length and type that are given for a stream', async () => {
    const { shop, last } = await connect({ add: post('/') });
    const headers = { 'content-length': '2', 'content-type': 'text/csv' };
    await shop.add({ headers, body: Readable.from(['a', 'b']) });
    expect(last().headers).toMatchObject(headers);
  });
});

describe('a class-validator class', () => {
  @ValidatorConstraint({ async: true })
  class IsFree {
    validate = async (name: unknown) => name !== 'taken';
  }
  class Line {
    @IsInt() count!: number;
    @Allow() id!: bigint;
  }
  class Order {
    @IsString() @Validate(IsFree) name!: string;
    @ValidateNested() @Type(() => Line) lines!: Line[];
  }

  test('gives its instances, alone or in a list', async () => {
    const order = `{"name":"a","lines":[{"count":1,"id":${LONG}}]}`;
    const routes = { one: get('/', { response: Order }), all: get('/', { response: [Order] }) };
    const { shop, pod } = await connect(routes, [raw(order)]);
    const one = await shop.one();
    expect([one instanceof Order, one.lines[0] instanceof Line, one.lines[0].id]).toEqual([true, true, BigInt(LONG)]);
    await expect(shop.all()).rejects.toMatchObject({ code: 'INVALID_RESPONSE' });
    pod.handler = raw(`[${order}]`);
    expect(await shop.all()).toEqual([one]);
    await expect(shop.one()).rejects.toMatchObject({ code: 'INVALID_RESPONSE' });
  });

  test('checks a body and a query, with asynchronous validators too', async () => {
    const { shop, last } = await connect({ add: post('/', { body: Order, query: Line }) });
    const query = { count: 1, id: 2n };
    await shop.add({ query, body: { name: 'a', lines: [] } });
    expect([last().url, String(last().body)]).toEqual(['/?count=1&id=2', '{"name":"a","lines":[]}']);
    await expect(shop.add({ query, body: { name: 'taken', lines: [{ count: 0.5, id: 1n }] } })).rejects.toMatchObject({
      code: 'INVALID_ARGUMENT',
      message: expect.stringContaining('"name", "lines.0.count"'),
    });
  });
});

test.each(['the root module', 'an imported module', 'no module'])(
  'a class interceptor that %s provides is one instance, and has had its hooks',
  async (provider) => {
    const initialised: unknown[] = [];
    @Injectable()
    class Bearer {
      token?: string;
      onModuleInit() {
        this.token = 't';
        initialised.push(this);
      }
      intercept(request: ClientRequest, next: Next) {
        request.headers.authorization = `Bearer ${this.token}`;
        return next(request);
      }
    }
    const pod = await startPod('a', ({ headers }, response) => response.end(headers.authorization));
    const Shop = classOf({ read: get('/') }, { interceptors: [Bearer] });
    const imports = provider === 'an imported module' ? [moduleOf({ providers: [Bearer], exports: [Bearer] })] : [];
    const providers = provider === 'the root module' ? [Bearer] : [];
    const { app } = await balanceOver(
      [pod],
      {},
      { imports: [ServiceClientModule.register([Shop], { imports })], providers },
    );
    expect([await app.get(Shop).read(), initialised.length]).toEqual(['Bearer t', 1]);
  },
);

test.each(['class', 'factory'])('an interceptor whose %s provider is not built yet is never used', async (kind) => {
  let release!: () => void;
  const called = new Promise<void>((resolve) => (release = resolve));
  @Injectable()
  class Bearer {
    constructor(@Inject('token') readonly token: string) {}
    intercept(request: ClientRequest, next: Next) {
      request.headers.authorization = `Bearer ${this.token}`;
      return next(request);
    }
  }
  const pod = await startPod('a', ({ headers }, response) => response.end(headers.authorization));
  const Shop = classOf({ read: get('/') }, { interceptors: [Bearer] });
  const providers = [
    { provide: 'token', useFactory: () => called.then(() => 't') },
    kind === 'class'
      ? Bearer
      : { provide: Bearer, inject: ['token'], useFactory: (token: string) => new Bearer(token) },
    {
      provide: 'early',
      inject: [Shop],
      useFactory: (shop: InstanceType<typeof Shop>) =>
        shop
          .read()
          .catch((error: unknown) => error)
          .finally(release),
    },
  ];
  const { app } = await balanceOver([pod], {}, { imports: [ServiceClientModule.register([Shop])], providers });
  expect(app.get('early')).toMatchObject({ code: 'INVALID_CLIENT', message: expect.stringMatching(/Bearer.*imports/) });
  expect([await app.get(Shop).read(), pod.requests.length]).toEqual(['Bearer t', 1]);
});

test('each layer of an answer that is compressed twice is under the size limit', async () => {
  // Empty members: a large layer that decodes to almost nothing.
  const inner = Buffer.concat([...Array<Buffer>(5000).fill(gzipSync('')), gzipSync('{}')]);
  const twice: Handler = (_, response) =>
    response.writeHead(200, { 'content-encoding': 'gzip, gzip' }).end(gzipSync(inner));
  const { shop } = await connect({ read: get('/', { maxResponseSize: '10KB' }), roomy: get('/') }, [twice]);
  await expect(shop.read()).rejects.toMatchObject({ code: 'RESPONSE_TOO_LARGE' });
  expect(await shop.roomy()).toBe('{}');
});

test('windows-1252 has its euro sign and quotation marks', async () => {
  const bytes = Buffer.from([0x80, 0x93, 0xf6, 0x94]);
  const { shop } = await connect({ read: get('/') }, [answer(bytes, 'text/plain; charset=windows-1252')]);
  expect([await shop.read(), await shop.read()]).toEqual(['€“ö”', '€“ö”']);
});
