import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createTlsServer, type ServerOptions } from 'node:https';
import type { AddressInfo, Socket } from 'node:net';
import { buffer } from 'node:stream/consumers';
import type { ModuleMetadata } from '@nestjs/common';
import { Contributions } from 'nest-cloud-kubernetes/core/internal';
import { DiscoveryModule } from 'nest-cloud-kubernetes/discovery';
import { KubernetesModule } from 'nest-cloud-kubernetes/kubernetes';
import { LoadBalancer, LoadBalancerModule, type LoadBalancerOptions } from 'nest-cloud-kubernetes/loadbalancer';
import { EmbeddedApiServer } from 'nest-cloud-kubernetes/testing';
import { afterTest, boot, type ProcessInput } from '../../../test/support/app.js';

export type Handler = (request: IncomingMessage & { body: Buffer }, response: ServerResponse) => unknown;
export type Pod = Awaited<ReturnType<typeof startPod>>;

export const hang: Handler = () => {};
export const reset: Handler = (request) => request.socket.destroy();
export const status =
  (code: number): Handler =>
  (_, response) =>
    response.writeHead(code).end(`status ${code}`);

/** A server on loopback that answers with its name until it is given another `handler`. */
export async function startPod(name: string, handler?: Handler, tls?: ServerOptions) {
  const server = tls ? createTlsServer(tls) : createServer();
  const sockets = new Set<Socket>();
  const requests: Parameters<Handler>[0][] = [];
  server.on('connection', (socket: Socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
  server.keepAliveTimeout = 60_000;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const stop = () => {
    for (const socket of sockets) socket.destroy();
    return new Promise((resolve) => server.close(resolve));
  };
  const pod = {
    name,
    port,
    url: `${tls ? 'https' : 'http'}://127.0.0.1:${port}`,
    server,
    sockets,
    requests,
    handler,
    stop,
  };
  server.on('request', (incoming: IncomingMessage, response: ServerResponse) => {
    const serve = (body: Buffer) => {
      const request = Object.assign(incoming, { body });
      requests.push(request);
      return pod.handler ? pod.handler(request, response) : response.end(name);
    };
    buffer(incoming).then(serve, () => {});
  });
  afterTest(stop);
  return pod;
}

export function startPods(...names: string[]) {
  return Promise.all(names.map((name) => startPod(name)));
}

/** Always the first candidate, so that a test knows where a first attempt goes. */
export const inOrder: LoadBalancerOptions['strategy'] = (candidates) => candidates[0];

async function bootWith(imports: any[], options: LoadBalancerOptions, more: ProcessInput & ModuleMetadata) {
  const booted = await boot({
    ...more,
    imports: [LoadBalancerModule.forRoot(options), ...imports, ...(more.imports ?? [])],
  });
  const balancer = booted.app.get(LoadBalancer);
  const contributions = booted.app.get(Contributions);
  const text = async (...args: Parameters<LoadBalancer['request']>) => (await balancer.request(...args)).body.text();
  /** How often each answer came, in calls made one after another. */
  const tally = async (calls: number, url = 'http://shop/', request = {}) => {
    const counts: Record<string, number> = {};
    for (let i = 0; i < calls; i++) {
      const answer = await text(url, request).catch((error) => error.code);
      counts[answer] = (counts[answer] ?? 0) + 1;
    }
    return counts;
  };
  const traffic = () => contributions.traffic.flatMap((read) => read());
  return { ...booted, balancer, contributions, text, tally, traffic };
}

/** An app in which the service `shop` has these fixed addresses. */
export function balanceOver(
  pods: { url: string }[],
  options: LoadBalancerOptions = {},
  more: ProcessInput & ModuleMetadata = {},
) {
  return bootWith([DiscoveryModule.forRoot({ instances: { shop: pods.map(({ url }) => url) } })], options, more);
}

/** An app that discovers through an embedded API server. */
export async function balanceInCluster(
  options: LoadBalancerOptions = {},
  discovery = {},
  more: ProcessInput & ModuleMetadata = {},
) {
  const api = await EmbeddedApiServer.start();
  afterTest(() => api.close());
  const imports = [KubernetesModule.forRoot(api.options), DiscoveryModule.forRoot(discovery)];
  const add = (pod: Pod, instance = {}, service = 'shop') =>
    api.addInstance(service, { port: pod.port, podName: pod.name, ...instance });
  return { api, add, ...(await bootWith(imports, options, more)) };
}
