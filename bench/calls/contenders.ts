import { Agent as HttpAgent } from 'node:http';
import { Agent as HttpsAgent } from 'node:https';
import { HttpService } from '@nestjs/axios';
import axios from 'axios';
import { DiscoveryModule } from 'nest-cloud-kubernetes/discovery';
import { get, post, ServiceClient, ServiceClientModule } from 'nest-cloud-kubernetes/http';
import { LoadBalancer, LoadBalancerModule } from 'nest-cloud-kubernetes/loadbalancer';
import { firstValueFrom } from 'rxjs';
import { Agent, BalancedPool, request } from 'undici';
import { applicationOf } from '../application.js';

export interface Setup {
  readonly urls: readonly string[];
  /** Calls go to each in turn. All have the same pods. */
  readonly services: number;
  /** With a body, the calls are POSTs. */
  readonly body?: object;
  readonly ca?: string;
}

export type Contender =
  | 'declarative'
  | 'request'
  | 'dispatcher'
  | 'fetch'
  | 'axios'
  | 'BalancedPool.request'
  | 'request on an Agent'
  | 'plain fetch'
  | 'plain @nestjs/axios';

export interface Contenders {
  /** Each makes one call, and gives its parsed JSON. */
  readonly calls: Record<Contender, (nth: number) => Promise<unknown>>;
  close(): Promise<void>;
}

function clientOf(service: string) {
  @ServiceClient(service)
  class Shop {
    read = get('/items/:id');
    write = post('/items/:id');
  }
  return Shop;
}

/** Ours have their default settings, so timeouts, retries, ejection and the breaker are all on. */
export async function contendersFor({ urls, services, body, ca }: Setup): Promise<Contenders> {
  const names = Array.from({ length: services }, (_, i) => `shop-${i}`);
  const classes = names.map(clientOf);
  const app = await applicationOf(
    DiscoveryModule.forRoot({ instances: Object.fromEntries(names.map((name) => [name, [...urls]])) }),
    LoadBalancerModule.forRoot({ tls: { ca, servername: 'shop' } }),
    ServiceClientModule.register(classes),
  );
  const balancer = app.get(LoadBalancer);
  const clients = classes.map((type) => app.get(type));
  const pools = names.map(() => new BalancedPool([...urls], { connect: { ca } }));
  const agent = new Agent({ connect: { ca } });
  const agents = { httpAgent: new HttpAgent({ keepAlive: true }), httpsAgent: new HttpsAgent({ keepAlive: true, ca }) };
  const plainAxios = new HttpService(axios.create({ ...agents, proxy: false }));
  const ourAxios = new HttpService(axios.create({ adapter: balancer.axiosAdapter(axios) }));

  const method = body ? 'POST' : 'GET';
  const init = () =>
    body ? { method, headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) } : { method };
  const byName = (nth: number): string => `http://${names[nth % services]}/items/${nth}`;
  const byAddress = (nth: number): string => `${urls[nth % urls.length]}/items/${nth}`;
  const through = async (http: HttpService, url: string): Promise<unknown> =>
    (await firstValueFrom(http.request({ method, url, data: body }))).data;
  const calls: Contenders['calls'] = {
    declarative: (id) => {
      const client = clients[id % services]!;
      return body ? client.write({ params: { id }, body }) : client.read({ params: { id } });
    },
    'BalancedPool.request': async (nth) =>
      (await pools[nth % services]!.request({ path: `/items/${nth}`, ...init() })).body.json(),
    request: async (nth) => (await balancer.request(byName(nth), init())).body.json(),
    dispatcher: async (nth) => (await request(byName(nth), { dispatcher: balancer.dispatcher, ...init() })).body.json(),
    'request on an Agent': async (nth) => (await request(byAddress(nth), { dispatcher: agent, ...init() })).body.json(),
    fetch: async (nth) => (await balancer.fetch(byName(nth), init())).json(),
    'plain fetch': async (nth) => (await fetch(byAddress(nth), { ...init(), dispatcher: agent } as object)).json(),
    axios: (nth) => through(ourAxios, byName(nth)),
    'plain @nestjs/axios': (nth) => through(plainAxios, byAddress(nth)),
  };
  const close = async (): Promise<void> => {
    for (const nodeAgent of Object.values(agents)) nodeAgent.destroy();
    await Promise.all([app.close(), agent.close(), ...pools.map((pool) => pool.close())]);
  };
  return { calls, close };
}
