import { inspect } from 'node:util';
import type { Type } from '@nestjs/common';
import { ServiceClient, ServiceClientModule, type ServiceClientOptions } from 'nest-cloud-kubernetes/http';
import { z } from 'zod';
import { balanceOver, type Handler, inOrder, startPod } from '../../loadbalancer/test/pods.js';

export const Item = z.object({ id: z.string(), price: z.number() });
export const answer =
  (body: string | Buffer, type?: string, code = 200): Handler =>
  (_, response) =>
    response.writeHead(code, type ? { 'Content-Type': type } : {}).end(body);
export const json = (value: unknown, code = 200) =>
  answer(JSON.stringify(value), 'application/json; charset=utf-8', code);
export const everything = (error: unknown) => inspect(error, { depth: 9 }) + JSON.stringify(error);

export function classOf<T extends object>(routes: T, options?: ServiceClientOptions, serviceId = 'shop') {
  @ServiceClient(serviceId, options)
  class Shop {
    constructor() {
      Object.assign(this, routes);
    }
  }
  return Shop as Type<T>;
}

// By default a circuit that has just opened lets a trial through within milliseconds.
const BALANCING = { strategy: inOrder, circuitBreaker: { openDuration: '5s' } };

/** A client of these routes, with one pod for each handler. */
export async function connect<T extends object>(
  routes: T,
  handlers: Handler[] = [json({})],
  options?: ServiceClientOptions,
) {
  const pods = await Promise.all(handlers.map((handler, i) => startPod(`pod-${i}`, handler)));
  const Shop = classOf(routes, options);
  const booted = await balanceOver(pods, BALANCING, { imports: [ServiceClientModule.register([Shop])] });
  const pod = pods[0]!;
  return { ...booted, shop: booted.app.get(Shop), pod, last: () => pod.requests.at(-1)! };
}
