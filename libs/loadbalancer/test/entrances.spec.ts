import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { PassThrough, Readable } from 'node:stream';
import { text as textOf } from 'node:stream/consumers';
import { inspect } from 'node:util';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from '@jest/globals';
import { HttpModule, HttpService } from '@nestjs/axios';
import axios from 'axios';
import { LoadBalancer } from 'nest-cloud-kubernetes/loadbalancer';
import { firstValueFrom } from 'rxjs';
import { getGlobalDispatcher, interceptors, request, setGlobalDispatcher, upgrade } from 'undici';
import { afterTest } from '../../../test/support/app.js';
import { elapse, useFastClock } from '../../../test/support/clock.js';
import { eventually } from '../../../test/support/eventually.js';
import { balanceOver, type Handler, hang, inOrder, type Pod, reset, startPod, status } from './pods.js';

const echo: Handler = ({ body }, response) => response.end(body);
const redirecting: Handler = ({ url, method }, response) =>
  url === '/old' ? response.writeHead(303, { location: '/new' }).end() : response.end(`${method} ${url}`);

describe('fetch', () => {
  test('is the standard one, and patches nothing', async () => {
    const before = [globalThis.fetch, getGlobalDispatcher()];
    const pod = await startPod('a', redirecting);
    const { fetch } = (await balanceOver([pod])).balancer;
    const response = await fetch('http://shop/old', { method: 'POST', body: 'x' });
    expect(response).toBeInstanceOf(Response);
    expect([response.url, await response.text()]).toEqual(['http://shop/new', 'GET /new']);
    pod.handler = echo;
    expect(await (await fetch(new Request('http://shop/', { method: 'POST', body: 'whole' }))).text()).toBe('whole');
    expect([globalThis.fetch, getGlobalDispatcher()]).toEqual(before);
  });

  test('takes a Request as its init, as a proxy passes one on', async () => {
    const pod = await startPod('a', echo);
    const { fetch } = (await balanceOver([pod])).balancer;
    const incoming = new Request('http://gateway/', { method: 'POST', headers: { 'x-user': 'ada' }, body: 'order' });
    expect(await (await fetch('http://shop/orders', incoming)).text()).toBe('order');
    expect(pod.requests).toMatchObject([{ method: 'POST', url: '/orders', headers: { 'x-user': 'ada' } }]);
  });

  test.each(['http://me:hush@shop/', 'shop/?key=hush'])('keeps credentials out of its refusal of %s', async (url) => {
    const { balancer } = await balanceOver([await startPod('a')]);
    const error: any = await balancer.fetch(url).catch((error) => error);
    expect(error.code).toBe('INVALID_URL');
    expect(inspect(error)).not.toContain('hush');
  });
});

describe('request', () => {
  test('sends a form of the form-data package', async () => {
    const { text } = await balanceOver([await startPod('a', echo)]);
    const body: any = axios.toFormData({ tea: 'green' });
    expect(await text('http://shop/', { method: 'POST', body, headers: body.getHeaders() })).toContain('green');
  });

  test('keeps its timeout for an outside host', async () => {
    const outside = await startPod('outside', hang);
    const { text } = await balanceOver([await startPod('a')]);
    await expect(text(outside.url, { timeout: '50ms' })).rejects.toMatchObject({ code: 'UND_ERR_HEADERS_TIMEOUT' });
  });

  test('leaves a gateway able to answer when the request that it forwards reaches no pod', async () => {
    const pod = await startPod('a');
    const { text } = await balanceOver([pod]);
    const gateway = createServer((body, response) => {
      text('http://shop/', { method: 'POST', body }).catch((error) => response.writeHead(503).end(error.code));
    });
    await once(gateway.listen(0, '127.0.0.1'), 'listening');
    afterTest(() => gateway.close().closeAllConnections());
    await pod.stop();
    const url = `http://127.0.0.1:${(gateway.address() as AddressInfo).port}`;
    expect(await text(url, { method: 'POST', body: 'order' })).toBe('CONNECT_FAILED');
  });

  test('streams both ways at once', async () => {
    const pod = await startPod('a', hang);
    pod.server.on('request', (incoming, response) =>
      incoming.on('data', (chunk) => response.write(chunk)).on('end', () => response.end()),
    );
    pod.server.removeListener('request', pod.server.listeners('request')[0] as () => void);
    const { balancer } = await balanceOver([pod]);
    const upload = new PassThrough();
    upload.write('ping');
    const { body } = await balancer.request('http://shop/', { method: 'POST', body: upload });
    const chunks = body[Symbol.asyncIterator]();
    expect(String((await chunks.next()).value)).toBe('ping');
    upload.end('pong');
    expect(String((await chunks.next()).value)).toBe('pong');
  });

  test('holds a pod back while the reader rests, beyond the idle limit', async () => {
    useFastClock();
    const MEGABYTE = Buffer.alloc(1 << 20);
    let written = 0;
    function* megabytes() {
      while (written++ < 100) yield MEGABYTE;
    }
    const pod = await startPod('a', (_, response) => Readable.from(megabytes(), { objectMode: false }).pipe(response));
    const { balancer } = await balanceOver([pod], { timeouts: { idle: 700 } });
    const { body } = await balancer.request('http://shop/');
    await elapse(1000);
    expect(written).toBeLessThan(50);
    let bytes = 0;
    for await (const chunk of body) bytes += chunk.length;
    expect(bytes).toBe(100 << 20);
  });
});

describe('the dispatcher', () => {
  test("serves Node's fetch, undici's functions and its interceptors", async () => {
    const pods = [await startPod('a', reset), await startPod('b', redirecting)];
    const { dispatcher } = (await balanceOver(pods, { strategy: inOrder })).balancer;
    expect(await (await fetch('http://shop/x', { dispatcher } as any)).text()).toBe('GET /x');
    const composed = dispatcher.compose(interceptors.redirect({ maxRedirections: 1 }), interceptors.retry());
    expect(await (await request('http://shop/old', { dispatcher: composed })).body.text()).toBe('GET /new');
  });

  test('upgrades a connection', async () => {
    const pod = await startPod('a');
    pod.server.on('upgrade', (_, socket) =>
      socket.end('HTTP/1.1 101 OK\r\nconnection: upgrade\r\nupgrade: chat\r\n\r\nhello'),
    );
    const { balancer, traffic } = await balanceOver([pod]);
    const { socket } = await upgrade('http://shop/', { dispatcher: balancer.dispatcher, protocol: 'chat' });
    expect(await textOf(socket)).toBe('hello');
    expect(traffic()).toMatchObject([{ inFlight: 0, failures: 0 }]);
  });

  test('can be made the global one', async () => {
    const outside = await startPod('outside');
    const { balancer } = await balanceOver([await startPod('a')]);
    const before = getGlobalDispatcher();
    setGlobalDispatcher(balancer.dispatcher);
    afterTest(() => setGlobalDispatcher(before));
    expect(await (await request('http://shop/')).body.text()).toBe('a');
    expect(await (await request(outside.url)).body.text()).toBe('outside');
  });
});

describe("@nestjs/axios's HttpService", () => {
  async function axiosOver(...pods: Pod[]) {
    const useFactory = (balancer: LoadBalancer) => ({ adapter: balancer.axiosAdapter(axios) });
    const imports = [HttpModule.registerAsync({ inject: [LoadBalancer], useFactory })];
    const booted = await balanceOver(pods, { strategy: inOrder }, { imports });
    const http = booted.app.get(HttpService);
    return {
      ...booted,
      http,
      call: (config: object) => firstValueFrom(http.request({ url: 'http://shop/', ...config })),
    };
  }

  test('is balanced and retried, and keeps its own features', async () => {
    const b = await startPod('b', (_, response) =>
      response.writeHead(201, { 'content-encoding': 'gzip', 'set-cookie': 'a=1' }).end(gzipSync('{"ok":true}')),
    );
    const { call } = await axiosOver(await startPod('a', reset), b);
    const auth = { username: 'u', password: 'p' };
    const response = await call({
      method: 'PUT',
      baseURL: 'http://shop/v1',
      url: '/x',
      params: { q: 1 },
      data: { a: 1 },
      auth,
    });
    expect([response.status, response.data, response.headers['set-cookie']]).toEqual([201, { ok: true }, ['a=1']]);
    expect(b.requests).toMatchObject([{ url: '/v1/x?q=1', headers: { host: 'shop', authorization: 'Basic dTpw' } }]);
    expect(String(b.requests[0]!.body)).toBe('{"a":1}');
  });

  test('streams, sends forms and follows redirects', async () => {
    const pod = await startPod('a', echo);
    const { call } = await axiosOver(pod);
    const streamed = await call({ method: 'POST', data: Readable.from([Buffer.from('up')]), responseType: 'stream' });
    expect(await textOf(streamed.data)).toBe('up');
    const form = await call({
      method: 'POST',
      data: { note: 'hi' },
      headers: { 'content-type': 'multipart/form-data' },
    });
    expect(form.data).toMatch(/name="note"\r\n\r\nhi/);
    pod.handler = redirecting;
    expect((await call({ url: 'http://shop/old' })).data).toBe('GET /new');
    await expect(call({ url: 'http://shop/old', maxRedirects: 0 })).rejects.toMatchObject({ status: 303 });
  });

  test('fails in its own way, and ends a call when it is unsubscribed', async () => {
    const pod = await startPod('a', status(404));
    const { call, http, traffic } = await axiosOver(pod);
    await expect(call({})).rejects.toMatchObject({ isAxiosError: true, response: { data: 'status 404' } });
    await expect(call({ url: 'http://nobody/' })).rejects.toMatchObject({ isAxiosError: true, code: 'NO_INSTANCES' });
    pod.handler = hang;
    await expect(call({ timeout: 100 })).rejects.toMatchObject({ code: 'ECONNABORTED' });
    const arrived = once(pod.server, 'request');
    const subscription = http.get('http://shop/').subscribe({ error: () => {} });
    await arrived;
    subscription.unsubscribe();
    await eventually(() => expect([traffic()[0]!.inFlight, pod.sockets.size]).toEqual([0, 0]));
  });

  test('holds a body that stands still to its timeout', async () => {
    useFastClock();
    const { balancer } = await balanceOver([await startPod('a', (_, response) => response.write('half'))]);
    const client = axios.create({ adapter: balancer.axiosAdapter(axios), timeout: 300 });
    await expect(client.get('http://shop/')).rejects.toThrow(/300 ?ms/);
  });

  test("takes the connection headers that Node's client does, as a gateway forwards them", async () => {
    const { balancer } = await balanceOver([await startPod('a', echo)]);
    const client = axios.create({ adapter: balancer.axiosAdapter(axios) });
    const headers = { 'Transfer-Encoding': 'chunked', 'keep-alive': 'timeout=5', expect: '100-continue' };
    expect((await client.post('http://shop/', Readable.from(['order']), { headers })).data).toBe('order');
  });

  test("leaves outside hosts to axios's own transport", async () => {
    const outside = await startPod('outside');
    const { call } = await axiosOver(await startPod('a'));
    const response = await call({ url: outside.url, proxy: false });
    expect([response.data, response.request.constructor.name]).toEqual(['outside', 'ClientRequest']);
  });
});
