import { AsyncLocalStorage } from 'node:async_hooks';
import { once } from 'node:events';
import { type AddressInfo, createServer, type Server, type Socket } from 'node:net';
import { describe, expect, test } from '@jest/globals';
import { Controller } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import {
  ClientProxy,
  EventPattern,
  MessagePattern,
  RpcException,
  type TcpOptions,
  Transport,
} from '@nestjs/microservices';
import { Contributions } from 'nest-cloud-kubernetes/core/internal';
import { DiscoveryClient, DiscoveryModule } from 'nest-cloud-kubernetes';
import { KubernetesModule } from 'nest-cloud-kubernetes/kubernetes';
import { LoadBalancerModule, type LoadBalancerOptions } from 'nest-cloud-kubernetes/loadbalancer';
import { type TcpClientOptions, TcpClientsModule } from 'nest-cloud-kubernetes/microservices';
import { EmbeddedApiServer, selfSignedCertificate } from 'nest-cloud-kubernetes/testing';
import { concat, firstValueFrom, lastValueFrom, NEVER, of, tap, toArray } from 'rxjs';
import { afterTest, boot, moduleOf } from '../../../test/support/app.js';
import { useFastClock } from '../../../test/support/clock.js';
import { eventually } from '../../../test/support/eventually.js';
import { freePort } from '../../../test/support/free-port.js';

async function startPod(api: EmbeddedApiServer, name: string, options: TcpOptions['options'] = {}) {
  const pod = { events: [] as unknown[], held: [] as ((reply: string) => void)[], sockets: [] as Socket[] };
  @Controller()
  class Handlers {
    @MessagePattern({ cmd: 'who' }) who() {
      return name;
    }
    @MessagePattern('count') count() {
      return of(1, 2, 3);
    }
    @MessagePattern('stall') stall() {
      return concat(of(1), NEVER);
    }
    @MessagePattern('hold') hold() {
      return new Promise((resolve) => pod.held.push(resolve));
    }
    @MessagePattern('refuse') refuse() {
      throw new RpcException({ reason: 'no stock' });
    }
    @EventPattern('note') note(data: unknown) {
      pod.events.push(data);
    }
  }
  const app = await NestFactory.createMicroservice(moduleOf({ controllers: [Handlers] }), {
    transport: Transport.TCP,
    options: { ...options, host: '127.0.0.1', port: await freePort() },
    logger: false,
  });
  await app.listen();
  const server = app.unwrap<Server>().on('connection', (socket) => pod.sockets.push(socket));
  const stop = async () => {
    for (const socket of pod.sockets) socket.destroy();
    await app.close();
  };
  afterTest(stop);
  return { ...pod, stop, ...api.addInstance('math', { port: (server.address() as AddressInfo).port, podName: name }) };
}

async function setUp(balancing: LoadBalancerOptions = {}, options: Partial<TcpClientOptions> = {}) {
  const api = await EmbeddedApiServer.start();
  afterTest(() => api.close());
  const { app } = await boot({
    imports: [
      TcpClientsModule.register([{ name: 'MATH', service: 'math', ...options }]),
      LoadBalancerModule.forRoot({ strategy: 'round-robin', ...balancing }),
      DiscoveryModule.forRoot(),
      KubernetesModule.forRoot(api.options),
    ],
  });
  const client = app.get<ClientProxy>('MATH');
  const send = (pattern: unknown = { cmd: 'who' }, data: unknown = {}) =>
    lastValueFrom(client.send<string>(pattern, data));
  const sendMany = (count: number) => Promise.all(Array.from({ length: count }, () => send()));
  const traffic = () => app.get(Contributions).traffic.flatMap((read) => read());
  const sees = (count: number) =>
    eventually(async () => expect(await app.get(DiscoveryClient).getInstances('math')).toHaveLength(count));
  return { api, app, client, send, sendMany, traffic, sees };
}

describe('a balanced ClientProxy', () => {
  test('chooses a pod for each call, over one connection to each, and follows pods as they come and go', async () => {
    const { api, client, sendMany, sees } = await setUp();
    expect(client).toBeInstanceOf(ClientProxy);
    const [a, b] = [await startPod(api, 'a'), await startPod(api, 'b')];
    expect((await sendMany(4)).sort()).toEqual(['a', 'a', 'b', 'b']);
    const c = await startPod(api, 'c');
    await sees(3);
    expect((await sendMany(3)).sort()).toEqual(['a', 'b', 'c']);
    a.terminate();
    await sees(2);
    expect((await sendMany(4)).sort()).toEqual(['b', 'b', 'c', 'c']);
    await eventually(() =>
      // A cold pod may have been pinged, over a connection that carries nothing.
      expect([a, b, c].map(({ sockets }) => sockets.filter((it) => it.bytesRead).map((it) => it.closed))).toEqual([
        [true],
        [false],
        [false],
      ]),
    );
  });

  test("serialises and replies in each caller's own async context, cold and warm, with retries", async () => {
    const storage = new AsyncLocalStorage<number>();
    afterTest(() => storage.disable());
    const seen: [own: number, found: unknown][] = [];
    const serializer = { serialize: (packet: any) => (seen.push([packet.data, storage.getStore()]), packet) };
    const { api, client } = await setUp({}, { serializer });
    await startPod(api, 'a');
    api.addInstance('math', { port: await freePort() });
    const call = (id: number) =>
      lastValueFrom(client.send('count', id).pipe(tap(() => seen.push([id, storage.getStore()]))));
    for (const first of [100, 200])
      await Promise.all(Array.from({ length: 20 }, (_, i) => storage.run(first + i, call, first + i)));
    expect(seen).toHaveLength(40 * 4);
    expect(seen.filter(([own, found]) => own !== found)).toEqual([]);
  });

  test("carries streams, events and a handler's errors as Nest's own client does", async () => {
    const { api, client, send, traffic } = await setUp();
    const pod = await startPod(api, 'a');
    expect(await lastValueFrom(client.send('count', {}).pipe(toArray()))).toEqual([1, 2, 3]);
    await expect(send('refuse')).rejects.toEqual({ reason: 'no stock' });
    const [{ latencyMs } = {}] = traffic();
    await lastValueFrom(client.emit('note', 'hello'));
    await eventually(() => expect(pod.events).toEqual(['hello']));
    expect(traffic()).toMatchObject([{ attempts: 3, failures: 0, inFlight: 0, latencyMs }]);
    expect(await firstValueFrom(client.status)).toBe('connected');
  });

  test("counts a handler's error against the pod when isFailure says so", async () => {
    const { api, send, traffic } = await setUp({}, { isFailure: (error: any) => error.reason === 'no stock' });
    await startPod(api, 'a');
    await expect(send('refuse')).rejects.toBeDefined();
    expect(traffic()).toMatchObject([{ failures: 1 }]);
  });

  test('lets a pod that has left give its pending reply, and then hangs up', async () => {
    const { api, send, sees } = await setUp();
    const pod = await startPod(api, 'a');
    const pending = send('hold');
    await eventually(() => expect(pod.held).toHaveLength(1));
    pod.remove();
    await sees(0);
    await expect(send()).rejects.toMatchObject({ code: 'NO_INSTANCES', reason: 'none-ready' });
    pod.held[0]!('late');
    expect(await pending).toBe('late');
    await eventually(() => expect(pod.sockets.map(({ closed }) => closed)).toEqual([true]));
  });

  test("checks a certificate against the service's name", async () => {
    const [right, wrong] = [selfSignedCertificate(['math']), selfSignedCertificate(['127.0.0.1'])];
    const { api, send, sendMany, sees } = await setUp(
      { timeouts: { connect: '10s' } },
      { tlsOptions: { ca: [right.cert, wrong.cert] } },
    );
    await startPod(api, 'impostor', { tlsOptions: wrong });
    await expect(send()).rejects.toMatchObject({
      code: 'CONNECT_FAILED',
      message: expect.stringContaining('altnames'),
    });
    await startPod(api, 'a', { tlsOptions: right });
    await sees(2);
    expect(await sendMany(2)).toEqual(['a', 'a']);
  });
});

describe('no call hangs', () => {
  test('a frozen pod is set aside, and a message that is read-only moves to another', async () => {
    useFastClock();
    const { api, send, traffic, sees } = await setUp({}, { isReadOnly: (pattern) => pattern !== 'count' });
    const unread: Socket[] = [];
    const frozen = createServer({ pauseOnConnect: true }, (socket) => unread.push(socket));
    await once(frozen.listen(0, '127.0.0.1'), 'listening');
    afterTest(() => (unread.forEach((socket) => socket.destroy()), frozen.close()));
    api.addInstance('math', { port: (frozen.address() as AddressInfo).port, podName: 'a' });
    await startPod(api, 'b');
    await sees(2);
    expect(await Promise.all([send(), send()])).toEqual(['b', 'b']);
    expect(await Promise.all([send('count'), send('count')])).toEqual([3, 3]);
    expect(
      traffic()
        .map(({ state }) => state)
        .sort(),
    ).toEqual(['healthy', 'stalled']);
  });

  test('what was not sent goes to another pod, events too', async () => {
    const { api, client, sendMany } = await setUp();
    await (await startPod(api, 'dead')).stop();
    const alive = await startPod(api, 'alive');
    await Promise.all([1, 2].map((n) => lastValueFrom(client.emit('note', n))));
    expect(new Set(await sendMany(10))).toEqual(new Set(['alive']));
    expect(alive.events).toHaveLength(2);
  });

  test('a strategy that wants no other pod ends the call with its own failure', async () => {
    const { api, send, traffic } = await setUp({
      strategy: (candidates) => candidates.find(({ instance }) => instance.podName === 'owner'),
    });
    await startPod(api, 'other');
    await (await startPod(api, 'owner')).stop();
    await expect(send()).rejects.toMatchObject({ code: 'CONNECT_FAILED', pod: 'owner', attempts: 1 });
    expect(traffic().map(({ inFlight }) => inFlight)).toEqual([0, 0]);
  });

  test('what may have arrived fails and is not sent again, and the next call reconnects', async () => {
    const { api, send } = await setUp();
    const pod = await startPod(api, 'a');
    const pending = send('hold');
    await eventually(() => expect(pod.held).toHaveLength(1));
    pod.sockets[0]!.resetAndDestroy();
    await expect(pending).rejects.toMatchObject({ code: 'CONNECTION_LOST', pod: 'a', attempts: 1 });
    expect([await send(), pod.held.length]).toEqual(['a', 1]);
  });

  test('a reply that is not framed ends the calls on its connection', async () => {
    const { api, send } = await setUp();
    const pod = await startPod(api, 'a');
    const pending = send('hold');
    await eventually(() => expect(pod.held).toHaveLength(1));
    pod.sockets[0]!.write('nonsense#');
    await expect(pending).rejects.toMatchObject({ code: 'CONNECTION_LOST' });
  });

  test('a silent pod times out, and its connection is replaced', async () => {
    useFastClock();
    const { api, send } = await setUp({ timeouts: { overall: '1s' } });
    const pod = await startPod(api, 'a');
    await expect(send('hold')).rejects.toMatchObject({ code: 'CALL_TIMEOUT' });
    await eventually(() => expect(pod.sockets[0]?.closed).toBe(true));
  });

  test('a handshake that never ends is given up', async () => {
    const { api, send } = await setUp({ timeouts: { connect: 100 } }, { tlsOptions: {} });
    const mute = createServer((socket) => socket.on('error', () => {}).resume()).listen(0, '127.0.0.1');
    afterTest(() => mute.close());
    await once(mute, 'listening');
    api.addInstance('math', { port: (mute.address() as AddressInfo).port });
    await expect(send()).rejects.toMatchObject({ code: 'CONNECT_FAILED', message: expect.stringContaining('100 ms') });
  });

  test('a stream that stands still times out, and one that is dropped is settled', async () => {
    useFastClock();
    const { api, client, send, traffic } = await setUp({ timeouts: { idle: 100 } });
    await startPod(api, 'a');
    await expect(send('stall')).rejects.toThrow('timeouts.idle');
    expect(await firstValueFrom(client.send('stall', {}))).toBe(1);
    expect(traffic()).toMatchObject([{ inFlight: 0, failures: 1 }]);
  });

  test("data that cannot be serialised is not the pod's fault", async () => {
    const { api, client, send, traffic } = await setUp();
    await startPod(api, 'a');
    await expect(send('count', 1n)).rejects.toMatchObject({ code: 'INVALID_REQUEST' });
    await expect(lastValueFrom(client.emit('note', 1n))).rejects.toMatchObject({ code: 'INVALID_REQUEST' });
    expect(traffic()).toMatchObject([{ inFlight: 0, failures: 0 }]);
  });

  test('closing the app fails what is pending, also on a pod that has left, and flushes events', async () => {
    const { api, app, client, send, sees } = await setUp();
    const pod = await startPod(api, 'a');
    const pending = Promise.allSettled([send('hold'), send('hold')]);
    await eventually(() => expect(pod.held).toHaveLength(2));
    await lastValueFrom(client.emit('note', 'x'.repeat(1_000_000)));
    pod.remove();
    await sees(0);
    await app.close();
    expect(await pending).toMatchObject([{ reason: { code: 'CLOSED' } }, { reason: { code: 'CLOSED' } }]);
    expect([pod.sockets.length, pod.events.length, client.unwrap()]).toEqual([1, 1, []]);
    await expect(send()).rejects.toMatchObject({ code: 'CLOSED' });
  });
});

test('mistakes stop the boot', async () => {
  expect(() => TcpClientsModule.register(['math:3000'])).toThrow('no service name');
  expect(() => TcpClientsModule.register([{ service: 'math', port: 0 }])).toThrow('name of a port');
  await expect(boot({ imports: [TcpClientsModule.register(['math'])] })).rejects.toThrow('Import LoadBalancerModule');
});
