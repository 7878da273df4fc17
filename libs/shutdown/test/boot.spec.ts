import { expect, test } from '@jest/globals';
import { NestFactory } from '@nestjs/core';
import { Transport } from '@nestjs/microservices';
import { enableGracefulShutdown } from 'nest-cloud-kubernetes/shutdown';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { afterTest, moduleOf, useProcess } from '../../../test/support/app.js';
import { freePort } from '../../../test/support/free-port.js';
import { createWebApp } from '../../../test/support/web-app.js';
import { refuses, slowWork } from './support.js';

test.each([
  ['web', 'onModuleInit'],
  ['web', 'onApplicationBootstrap'],
  ['microservice', 'onModuleInit'],
  ['microservice', 'onApplicationBootstrap'],
])('a shutdown of a %s app during %s skips the delay, and nothing starts after it', async (kind, hook) => {
  const work = slowWork();
  const port = await freePort();
  const worker = { onApplicationBootstrap: () => void work.events.push('takes work') };
  const metadata = {
    imports: [moduleOf({ providers: [{ provide: 'slow', useValue: { [hook]: work.run } }] })],
    providers: [{ provide: 'worker', useValue: worker }, work.pool],
  };
  useProcess({});
  const options = { transport: Transport.TCP, options: { host: '127.0.0.1', port }, logger: false as const };
  const app =
    kind === 'web'
      ? (await createWebApp({ ...metadata, health: false })).app
      : await NestFactory.createMicroservice(moduleOf(metadata), options);
  afterTest(() => app.close());
  const shutdown = enableGracefulShutdown(app, { delay: '10m' });
  void app.listen(port, '127.0.0.1').finally(() => work.events.push('main goes on'));
  await work.started();

  await shutdown.shutDown();
  work.release();
  await nextTurn();
  expect([await refuses(port), work.events]).toEqual([true, ['started', 'destroyed', 'finished']]);
});

test('an app that has been initialized, and is then shut down, does not listen', async () => {
  const [port, rpcPort] = [await freePort(), await freePort()];
  const { app } = await createWebApp({ health: false });
  const shutdown = enableGracefulShutdown(app);
  app.connectMicroservice({ transport: Transport.TCP, options: { host: '127.0.0.1', port: rpcPort } });
  await app.init();
  const done = shutdown.shutDown();
  void app.startAllMicroservices();
  void app.listen(port, '127.0.0.1');
  expect([await refuses(port), await refuses(rpcPort)]).toEqual([true, true]);
  await done;
});
