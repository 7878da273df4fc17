import { AsyncLocalStorage } from 'node:async_hooks';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { describe, expect, test } from '@jest/globals';
import { All, Controller, Inject, Query, UseInterceptors } from '@nestjs/common';
import { AnyFilesInterceptor } from '@nestjs/platform-express';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { NodeAdapter } from '@nestjs/platform-node';
import axios from 'axios';
import { DiscoveryModule } from 'nest-cloud-kubernetes/discovery';
import { type ClientRequest, get, type Next, ServiceClientModule } from 'nest-cloud-kubernetes/http';
import { KubernetesModule } from 'nest-cloud-kubernetes/kubernetes';
import { LoadBalancer, LoadBalancerModule, type LoadBalancerOptions } from 'nest-cloud-kubernetes/loadbalancer';
import { interceptors } from 'undici';
import { afterTest } from '../../../test/support/app.js';
import { gate, startWebApp } from '../../../test/support/web-app.js';
import { classOf } from '../../http/test/support.js';
import { balanceInCluster, type Handler, hang, reset, startPod, status } from './pods.js';

describe("each caller's own async context", () => {
  const storage = new AsyncLocalStorage<string>();

  /** `note` is told, from wherever a call's code runs, which caller that should be. */
  async function callers(first: Handler, options: LoadBalancerOptions = {}) {
    const seen: string[] = [];
    const strays: string[] = [];
    const note = (place: string, path: string) => {
      seen.push(place);
      if (path.split('/').at(-1) !== storage.getStore()) strays.push(`${place} of ${path} in ${storage.getStore()}`);
    };
    const onRequest = ({ request }: any) => request.path.startsWith('/for/') && note('attempt', request.path);
    subscribe('undici:request:create', onRequest);
    afterTest(() => (unsubscribe('undici:request:create', onRequest), storage.disable()));

    const interceptor = async (request: ClientRequest, next: Next) => {
      const response = await next(request);
      note('interceptor', request.path);
      return response;
    };
    const read = get('/for/:id', { fallback: (_, { params }) => note('fallback', String(params.id)) });
    const Shop = classOf({ read }, { interceptors: [interceptor] });
    const strategy: LoadBalancerOptions['strategy'] = (candidates, call) => {
      note('strategy', call.key!);
      return candidates.find(({ instance }) => instance.podName === 'first') ?? candidates[0];
    };
    const { app, add, balancer } = await balanceInCluster(
      { strategy, ejection: { enabled: false }, retry: { budgetPerSecond: 1000 }, ...options },
      {},
      { imports: [ServiceClientModule.register([Shop])] },
    );
    const second = await startPod('second', ({ url }, response) =>
      url!.includes('/again/')
        ? response.end()
        : response.writeHead(307, { location: url!.replace('/for/', '/for/again/') }).end(),
    );
    add(await startPod('first', first));
    add(second);
    const http = axios.create({ adapter: balancer.axiosAdapter(axios) });
    const redirecting = balancer.dispatcher.compose(interceptors.redirect({ maxRedirections: 1 }));
    const ways = {
      typed: (id: string) => app.get(Shop).read({ params: { id } }),
      fetch: async (id: string) => (await balancer.fetch(`http://shop/for/${id}`)).text(),
      request: async (id: string) => (await balancer.request(`http://shop/for/${id}`)).body.text(),
      axios: (id: string) => http.get(`http://shop/for/${id}`),
      dispatcher: async (id: string) =>
        (await redirecting.request({ origin: 'http://shop', path: `/for/${id}`, method: 'GET' })).body.text(),
    };
    const burst = (way: keyof typeof ways, round: string) =>
      Promise.all(Array.from({ length: 20 }, (_, i) => storage.run(round + i, ways[way], round + i)));
    return { burst, seen, strays, second };
  }

  test.each(['typed', 'fetch', 'request', 'axios', 'dispatcher'] as const)(
    'holds through %s, cold and warm, with retries and redirects',
    async (way) => {
      let count = 0;
      const { burst, seen, strays } = await callers((...args) => (count++ % 2 ? reset : status(503))(...args));
      for (const round of ['cold', 'warm']) await burst(way, round);
      expect(strays).toEqual([]);
      expect(seen.filter((place) => place === 'attempt').length).toBeGreaterThanOrEqual(80);
    },
  );

  test('holds in backups and fallbacks', async () => {
    const { burst, seen, strays, second } = await callers(hang, { timeouts: { headers: 20, overall: 1000 } });
    second.handler = status(500);
    await burst('typed', 'cold');
    expect(strays).toEqual([]);
    expect(second.requests.length).toBeGreaterThan(1);
    expect(seen.filter((place) => place === 'fallback')).toHaveLength(20);
  });
});

describe('propagateHeaders', () => {
  const echo: Handler = ({ headers }, response) =>
    response.end(`${String(headers['x-tenant'])} ${headers.authorization} ${headers.cookie}`);
  const as = (name: string) => ({ 'x-tenant': name, authorization: `Bearer ${name}`, cookie: 'private' });

  async function gateway(adapter: any, options: LoadBalancerOptions) {
    const [pod, outside] = [await startPod('shop', echo), await startPod('outside', echo)];
    const [Shop, Outside] = [classOf({ read: get('/') }), classOf({ read: get('/') }, { url: outside.url }, 'outside')];
    const later = gate();
    const afterwards = gate<unknown>();
    @Controller()
    class Gateway {
      constructor(
        @Inject(LoadBalancer) readonly balancer: LoadBalancer,
        @Inject(Shop) readonly shop: any,
        @Inject(Outside) readonly outside: any,
      ) {}
      @All('call') async call(@Query('url') url?: string) {
        return url ? (await this.balancer.fetch(url)).text() : this.shop.read();
      }
      @All('own') own() {
        return this.shop.read({ headers: { 'X-Tenant': 'own' } });
      }
      @All('fixed') fixed() {
        return this.outside.read();
      }
      @All('later') later() {
        void later.opened.then(() => afterwards.open(this.shop.read()));
      }
      @All('upload') @UseInterceptors(...(adapter === 'express' ? [AnyFilesInterceptor()] : [])) upload() {
        return this.shop.read();
      }
    }
    const away = await startPod('away', (_, response) => response.writeHead(302, { location: outside.url }).end());
    const instances = { shop: [pod.url], audit: [pod.url], away: [away.url] };
    const imports = [
      DiscoveryModule.forRoot({ instances }),
      LoadBalancerModule.forRoot(options),
      ServiceClientModule.register([Shop, Outside]),
    ];
    const { port } = await startWebApp({ adapter, health: false, imports, controllers: [Gateway] });
    const ask = async (path: string, name: string, init: RequestInit = {}) =>
      (
        await fetch(`http://127.0.0.1:${port}/${path}`, {
          ...init,
          headers: { ...as(name), ...(init.headers as object) },
        })
      ).text();
    return { ask, outside, later, afterwards };
  }
  const propagateHeaders = ['X-Tenant', 'authorization'];

  test.each([
    ['Express', () => 'express'],
    ['Fastify', () => new FastifyAdapter()],
    ['platform-node', () => new NodeAdapter()],
  ])("passes each request's own on, and only those that are named, on %s", async (_, adapter) => {
    const { ask } = await gateway(adapter(), { propagateHeaders });
    const names = Array.from({ length: 12 }, (_, i) => `t${i}`);
    const post = {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(['x'.repeat(90_000)]),
    };
    for (const [path, init] of [
      ['call', {}],
      ['call', post],
      ['call?url=http://shop/', {}],
    ] as const) {
      expect(await Promise.all(names.map((name) => ask(path, name, init)))).toEqual(
        names.map((name) => `${name} Bearer ${name} undefined`),
      );
    }
  });

  test('passes none to an outside host, a service that opts out, or work that outlives the request', async () => {
    const clients = { audit: { propagateHeaders: [] } };
    const { ask, outside, later, afterwards } = await gateway('express', { propagateHeaders, clients });
    const none = 'undefined undefined undefined';
    for (const path of ['fixed', `call?url=${outside.url}`, 'call?url=http://away/', 'call?url=http://audit/']) {
      expect([path, await ask(path, 'a')]).toEqual([path, none]);
    }
    await ask('later', 'a');
    const body = new FormData();
    body.append('file', new Blob(['x'.repeat(300_000)]));
    expect([await ask('own', 'a'), await ask('upload', 'a', { method: 'POST', body })]).toEqual([
      'own Bearer a undefined',
      'a Bearer a undefined',
    ]);
    later.open();
    expect(await afterwards.opened).toBe(none);
  });

  test('passes none to an ExternalName, which is an outside host', async () => {
    const pod = await startPod('outside', echo);
    const { api } = await balanceInCluster();
    api.apply({
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name: 'bank' },
      spec: { type: 'ExternalName', externalName: '127.0.0.1' },
    });
    @Controller()
    class Gateway {
      constructor(@Inject(LoadBalancer) readonly balancer: LoadBalancer) {}
      @All('call') async call() {
        return (await this.balancer.fetch(`http://bank:${pod.port}/`)).text();
      }
    }
    const imports = [
      KubernetesModule.forRoot(api.options),
      DiscoveryModule.forRoot({ includeExternalNameServices: true }),
      LoadBalancerModule.forRoot({ propagateHeaders }),
    ];
    const { web } = await startWebApp({ health: false, imports, controllers: [Gateway] });
    expect((await web('/call', as('a'))).text).toBe('undefined undefined undefined');
  });

  test("refuses a header that describes the request's own connection or body", async () => {
    await expect(gateway('express', { propagateHeaders: ['Content-Length'] })).rejects.toThrow('propagate-headers');
  });
});
