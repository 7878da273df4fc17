import { join } from 'node:path';
import { promisify } from 'node:util';
import * as grpc from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { expect, test } from '@jest/globals';
import type { ModuleMetadata } from '@nestjs/common';
import { type ClientGrpc, ClientsModule, Transport } from '@nestjs/microservices';
import { DiscoveryModule, KubernetesModule } from 'nest-cloud-kubernetes';
import { GrpcResolver, GrpcResolverModule } from 'nest-cloud-kubernetes/microservices';
import { EmbeddedApiServer, selfSignedCertificate } from 'nest-cloud-kubernetes/testing';
import { lastValueFrom } from 'rxjs';
import { afterTest, boot } from '../../../test/support/app.js';
import { eventually } from '../../../test/support/eventually.js';

const protoPath = join(import.meta.dirname, 'who.proto');
const { Who } = grpc.loadPackageDefinition(loadSync(protoPath)).test as any;

async function startPod(api: EmbeddedApiServer, name: string, credentials = grpc.ServerCredentials.createInsecure()) {
  const pod = { peers: new Set<string>(), hosts: new Set<string>(), held: [] as (() => void)[] };
  const server = new grpc.Server();
  server.addService(Who.service, {
    ask(call: grpc.ServerUnaryCall<{ text: string }, unknown>, reply: grpc.sendUnaryData<unknown>) {
      pod.peers.add(call.getPeer());
      pod.hosts.add(call.getHost());
      if (call.request.text === 'hold') pod.held.push(() => reply(null, { text: name }));
      else reply(null, { text: name });
    },
  });
  const port = await promisify(server.bindAsync.bind(server))('127.0.0.1:0', credentials);
  const stop = () => server.forceShutdown();
  afterTest(stop);
  return { ...pod, stop, ...api.addInstance('who', { port, podName: name, portName: 'grpc' }) };
}

async function setUp({ imports = [], env }: ModuleMetadata & { env?: Record<string, string> } = {}) {
  const api = await EmbeddedApiServer.start();
  afterTest(() => api.close());
  api.addService('who', { ports: { http: 80, grpc: 50051 } });
  const { app } = await boot({
    env,
    imports: [
      ...imports,
      GrpcResolverModule.forRoot(),
      DiscoveryModule.forRoot(),
      KubernetesModule.forRoot(api.options),
    ],
  });
  const resolver = app.get(GrpcResolver);
  function connect(
    options: grpc.ChannelOptions = {},
    credentials = grpc.credentials.createInsecure(),
    target = resolver.target('who'),
  ) {
    const client = new Who(target, credentials, options);
    afterTest(() => client.close());
    const ask = async (text = '') => (await promisify(client.ask.bind(client))({ text })).text as string;
    const reaches = (...names: string[]) =>
      eventually(async () =>
        expect(new Set(await Promise.all(Array.from({ length: 6 }, () => ask())))).toEqual(new Set(names)),
      );
    return { ask, reaches, channel: client.getChannel() as grpc.Channel };
  }
  return { api, app, resolver, connect };
}

test('a new pod gets calls while the others keep their connections, and one that leaves finishes its own', async () => {
  const { api, connect } = await setUp();
  const [a, b] = [await startPod(api, 'a'), await startPod(api, 'b')];
  const { ask, reaches } = connect();
  await reaches('a', 'b');
  const c = await startPod(api, 'c');
  await reaches('a', 'b', 'c');

  const pending = Promise.all([ask('hold'), ask('hold'), ask('hold')]);
  await eventually(() => expect([a, b, c].map(({ held }) => held.length)).toEqual([1, 1, 1]));
  a.terminate();
  await reaches('b', 'c');
  for (const { held } of [a, b, c]) held[0]!();
  expect((await pending).sort()).toEqual(['a', 'b', 'c']);
  expect([a, b, c].map(({ peers }) => peers.size)).toEqual([1, 1, 1]);
});

test('without pods a call fails and says why, before the first and after the last', async () => {
  const { api, connect } = await setUp();
  const { ask, reaches } = connect();
  const unavailable = { code: grpc.status.UNAVAILABLE, details: expect.stringMatching(/default\/who exists, but/) };
  await expect(ask()).rejects.toMatchObject(unavailable);
  const pod = await startPod(api, 'a');
  await reaches('a');
  pod.remove();
  await eventually(() => expect(ask()).rejects.toMatchObject(unavailable));
  await startPod(api, 'b');
  await reaches('b');
});

test('a pod that dies unannounced fails its pending call, and gets no more', async () => {
  const { api, connect } = await setUp();
  const a = await startPod(api, 'a');
  const { ask, reaches } = connect();
  const pending = ask('hold');
  await eventually(() => expect(a.held).toHaveLength(1));
  await startPod(api, 'b');
  a.stop();
  await expect(pending).rejects.toHaveProperty('code');
  await reaches('b');
});

test("keeps a channel's own service config, and still balances", async () => {
  const { api, connect } = await setUp();
  await startPod(api, 'a');
  await startPod(api, 'b');
  const methodConfig = [{ name: [{ service: 'test.Who' }], timeout: '0.8s' }];
  const { ask, reaches } = connect({ 'grpc.service_config': JSON.stringify({ methodConfig }) });
  await reaches('a', 'b');
  await expect(ask('hold')).rejects.toMatchObject({ code: grpc.status.DEADLINE_EXCEEDED });
});

test('follows the service again after the channel was idle', async () => {
  const { api, connect } = await setUp();
  const a = await startPod(api, 'a');
  const { reaches, channel } = connect({ 'grpc.client_idle_timeout_ms': 1000 });
  await reaches('a');
  await eventually(() => expect(channel.getConnectivityState(false)).toBe(grpc.connectivityState.IDLE));
  a.remove();
  await startPod(api, 'b');
  await reaches('b');
});

test("uses the service's name for TLS and as the authority, and no proxy", async () => {
  const { api, resolver, connect } = await setUp({ env: { grpc_proxy: 'http://127.0.0.1:0', no_grpc_proxy: 'none' } });
  const { cert, key } = selfSignedCertificate(['who']);
  const identity = { cert_chain: Buffer.from(cert), private_key: Buffer.from(key) };
  const pod = await startPod(api, 'a', grpc.ServerCredentials.createSsl(null, [identity]));
  expect(await connect({}, grpc.credentials.createSsl(Buffer.from(cert)), resolver.target('who', 50051)).ask()).toBe(
    'a',
  );
  expect([...pod.hosts]).toEqual(['who:50051']);
});

test("serves Nest's ClientsModule", async () => {
  const useFactory = (resolver: GrpcResolver) =>
    ({ transport: Transport.GRPC, options: { url: resolver.target('who'), package: 'test', protoPath } }) as const;
  const { api, app } = await setUp({
    imports: [ClientsModule.registerAsync([{ name: 'WHO', inject: [GrpcResolver], useFactory }])],
  });
  await startPod(api, 'a');
  expect(await lastValueFrom(app.get<ClientGrpc>('WHO').getService<any>('Who').ask({}))).toEqual({ text: 'a' });
});

test('two apps in one process each resolve through their own discovery', async () => {
  const [first, second] = [await setUp(), await setUp()];
  await startPod(first.api, 'a');
  await startPod(second.api, 'b');
  expect([await first.connect().ask(), await second.connect().ask()]).toEqual(['a', 'b']);
});

test('a call that waits for discovery fails when the app closes, as do those of later channels', async () => {
  const { api, app, connect } = await setUp();
  api.faults.freeze();
  const pending = connect()
    .ask()
    .catch((error: unknown) => error);
  await eventually(() => expect(api.openConnections).toBeGreaterThan(0));
  await app.close();
  expect(await pending).toMatchObject({ code: grpc.status.UNAVAILABLE });
  await expect(connect().ask()).rejects.toThrow('has closed');
});

test('without discovery the boot stops', async () => {
  await expect(boot({ imports: [GrpcResolverModule.forRoot()] })).rejects.toThrow('Import DiscoveryModule');
});
