import { Controller, Get, Headers, Inject, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { DiscoveryModule } from 'nest-cloud-kubernetes/discovery';
import { get, ServiceClient, ServiceClientModule } from 'nest-cloud-kubernetes/http';
import { LoadBalancerModule } from 'nest-cloud-kubernetes/loadbalancer';
import { Pool } from 'undici';
import { takeTurns } from '../calls/measure.js';
import { withPods } from '../calls/pods.js';
import { report } from '../report.js';

const HEADERS = { 'x-request-id': 'f81d4fae', 'x-tenant': 'acme', authorization: 'Bearer token' };
const NAMES = Object.keys(HEADERS);
const SCENARIO = { name: 'a request that passes three headers on', concurrency: 32, calls: 4000 };

@ServiceClient('shop')
class Shop {
  read = get('/items');
}

/** The CPU of one request to an Express gateway that calls a pod. That of sending the request is in both figures. */
async function gatewayCpuUs(podPort: number, byHand: boolean): Promise<number> {
  @Controller()
  class Gateway {
    constructor(@Inject(Shop) private readonly shop: Shop) {}

    @Get() read(@Headers() incoming: Record<string, string>): Promise<unknown> {
      return this.shop.read(byHand ? { headers: Object.fromEntries(NAMES.map((name) => [name, incoming[name]])) } : {});
    }
  }
  @Module({
    imports: [
      DiscoveryModule.forRoot({ instances: { shop: [`http://127.0.0.1:${podPort}`] } }),
      LoadBalancerModule.forRoot(byHand ? {} : { propagateHeaders: NAMES }),
      ServiceClientModule.register([Shop]),
    ],
    controllers: [Gateway],
  })
  class App {}
  const app = await NestFactory.create(App, { logger: ['error'] });
  await app.listen(0, '127.0.0.1');
  const pool = new Pool(await app.getUrl());
  const call = async (): Promise<unknown> =>
    (await pool.request({ method: 'GET', path: '/', headers: HEADERS })).body.json();
  const cpuUs = await takeTurns([['gateway', call]], SCENARIO);
  await pool.close();
  await app.close();
  return cpuUs('gateway');
}

export function propagation(): Promise<void> {
  return withPods([{}], async ([port]) => {
    // Not in turns: while the setting is in use, every promise in the process pays for it.
    const theirs = await gatewayCpuUs(port!, true);
    const ours = await gatewayCpuUs(port!, false);
    report({ name: SCENARIO.name, unit: 'us of CPU', ours, peer: 'passed on by hand', theirs });
  });
}
