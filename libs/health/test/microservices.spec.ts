import { once } from 'node:events';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { credentials, loadPackageDefinition } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { describe, expect, test } from '@jest/globals';
import { Controller, type INestApplicationContext } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ClientProxyFactory, EventPattern, GrpcMethod, MessagePattern, Transport } from '@nestjs/microservices';
import {
  Availability,
  enableGracefulShutdown,
  HealthModule,
  type HealthOptions,
  ManagementServer,
} from 'nest-cloud-kubernetes/health';
import { firstValueFrom, from, NEVER } from 'rxjs';
import { afterTest, moduleOf, recordingLogger, useProcess } from '../../../test/support/app.js';
import { eventually } from '../../../test/support/eventually.js';
import { freePort } from '../../../test/support/free-port.js';
import { clientOf, createWebApp, gate, OWN_PORT } from '../../../test/support/web-app.js';

function work() {
  const events: string[] = [];
  const slow = gate();
  @Controller()
  class Work {
    @MessagePattern('promise')
    async promise() {
      events.push('started');
      await slow.opened;
      events.push('finished');
      return { text: 'done' };
    }

    @GrpcMethod('Work', 'Slow')
    slow() {
      return this.promise();
    }

    @MessagePattern('stream')
    stream() {
      return from(this.promise());
    }

    @MessagePattern('endless')
    endless() {
      events.push('started');
      return NEVER;
    }

    @EventPattern('event')
    async event() {
      await this.promise();
    }

    onModuleDestroy() {
      events.push('destroyed');
    }
  }
  return { Work, events, release: slow.open };
}

async function start(kind: string, transport: object, { timeout = '20s', health = {} as HealthOptions } = {}) {
  const { Work, ...rest } = work();
  const metadata = { imports: [HealthModule.forRoot({ ...OWN_PORT, ...health })], controllers: [Work] };
  const finish = (app: INestApplicationContext, logs: string[]) => ({
    ...rest,
    logs,
    app,
    shutDown: () => enableGracefulShutdown(app).shutDown(),
  });
  if (kind === 'hybrid') {
    const { app, logs } = await createWebApp({ ...metadata, health: false });
    enableGracefulShutdown(app, { timeout });
    app.connectMicroservice(transport);
    await app.startAllMicroservices();
    await app.listen(0, '127.0.0.1');
    return finish(app, logs);
  }
  useProcess({});
  const logger = recordingLogger();
  const app = await NestFactory.createMicroservice(moduleOf(metadata), {
    ...transport,
    logger,
    abortOnError: false,
  });
  afterTest(() => app.close());
  enableGracefulShutdown(app, { timeout });
  await app.listen();
  return finish(app, logger.lines);
}

async function tcp() {
  const transport = { transport: Transport.TCP as const, options: { host: '127.0.0.1', port: await freePort() } };
  const client = ClientProxyFactory.create(transport);
  afterTest(() => client.close());
  return { transport, client };
}

async function grpc() {
  const url = `127.0.0.1:${await freePort()}`;
  const protoPath = join(import.meta.dirname, 'work.proto');
  const types: any = loadPackageDefinition(
    loadSync([protoPath, join(import.meta.dirname, 'health.proto')], { enums: String }),
  );
  const connect = (Client: any) => {
    const client = new Client(url, credentials.createInsecure(), { 'grpc.enable_http_proxy': 0 });
    afterTest(() => client.close());
    return client;
  };
  const [health, shop] = [connect(types.grpc.health.v1.Health), connect(types.shop.Work)];
  return {
    transport: { transport: Transport.GRPC, options: { url, protoPath, package: 'shop' } },
    slow: () => promisify(shop.Slow.bind(shop))({}),
    check: async (service: string) => (await promisify(health.Check.bind(health))({ service })).status,
    watch: () => health.Watch({}),
  };
}

describe.each(['microservice-only', 'hybrid'])('a %s app', (kind) => {
  async function expectDrained({ app, events, logs, release, shutDown }: Awaited<ReturnType<typeof start>>) {
    const management = clientOf(app.get(ManagementServer).port);
    await eventually(() => expect(events).toEqual(['started']));
    expect((await management('/health/readiness')).status).toBe(200);
    const done = shutDown();
    await eventually(() => expect(logs.join()).toContain('Waiting for: '));
    expect([(await management('/health/readiness')).status, (await management('/health/liveness')).status]).toEqual([
      503, 200,
    ]);
    release();
    await done;
    expect(events).toEqual(['started', 'finished', 'destroyed']);
  }

  test.each(['promise', 'stream'])('answers a running TCP call (%s) before anything is destroyed', async (pattern) => {
    const { transport, client } = await tcp();
    const started = await start(kind, transport);
    const reply = firstValueFrom(client.send(pattern, {}));
    await expectDrained(started);
    expect(await reply).toEqual({ text: 'done' });
  });

  test('finishes an event', async () => {
    const { transport, client } = await tcp();
    const started = await start(kind, transport);
    client.emit('event', {});
    await expectDrained(started);
  });

  test('answers a running gRPC call', async () => {
    const { transport, slow } = await grpc();
    const started = await start(kind, transport);
    const reply = slow();
    await expectDrained(started);
    expect(await reply).toEqual({ text: 'done' });
  });

  test('fails an endless call at the deadline', async () => {
    const { transport, client } = await tcp();
    const { events, shutDown } = await start(kind, transport, { timeout: '50ms' });
    const failed = expect(firstValueFrom(client.send('endless', {}))).rejects.toThrow(/closed/i);
    await eventually(() => expect(events).toEqual(['started']));
    await Promise.all([shutDown(), failed]);
    expect(events).toEqual(['started', 'destroyed']);
  });
});

describe('grpc.health.v1', () => {
  const health = { endpoint: { health: { grpc: { enabled: true } } } };

  test("Check answers for readiness, a group, or a service of the app's", async () => {
    const { transport, check } = await grpc();
    const { app } = await start('microservice-only', transport, { health });
    const statuses = () => Promise.all(['', 'shop.Work', 'readiness', 'liveness'].map(check));
    expect(await statuses()).toEqual(Array(4).fill('SERVING'));
    app.get(Availability).refuseTraffic();
    expect(await statuses()).toEqual(['NOT_SERVING', 'NOT_SERVING', 'NOT_SERVING', 'SERVING']);
    await expect(check('nothing')).rejects.toMatchObject({ code: 5 });
  });

  test('Watch follows the app, and does not hold up its shutdown', async () => {
    const { transport, watch } = await grpc();
    const { app, shutDown } = await start('hybrid', transport, { health, timeout: '10m' });
    const seen: string[] = [];
    const stream = watch().on('data', ({ status }: any) => seen.push(status));
    await eventually(() => expect(seen).toHaveLength(1));
    app.get(Availability).refuseTraffic();
    await eventually(() => expect(seen).toHaveLength(2));
    app.get(Availability).acceptTraffic();
    await eventually(() => expect(seen).toHaveLength(3));
    await Promise.all([shutDown(), once(stream, 'end')]);
    expect(seen).toEqual(['SERVING', 'NOT_SERVING', 'SERVING', 'NOT_SERVING']);
  });
});
