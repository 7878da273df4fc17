import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { Controller, Get, Global, type INestApplicationContext, type ModuleMetadata } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Server } from '@nestjs/microservices';
import { Availability } from 'nest-cloud-kubernetes/core/internal';
import { CoreModule } from 'nest-cloud-kubernetes/runtime/internal';
import { afterTest, boot, moduleOf } from '../../../test/support/app.js';
import { elapse, useFastClock } from '../../../test/support/clock.js';
import { eventually } from '../../../test/support/eventually.js';

@Controller()
class Routes {
  @Get()
  hello() {
    return 'hello';
  }
}

/** A transport that reports no status, and listens when the test says so. */
class ManualTransport extends Server {
  start?: (error?: Error) => void;
  listen(callback: (error?: Error) => void) {
    this.start = callback;
  }
  close() {}
  on() {}
  unwrap<T>() {
    return undefined as T;
  }
}

const phaseOf = (app: INestApplicationContext) => app.get(Availability).state.phase;

async function createHttp(metadata: ModuleMetadata) {
  const app = await NestFactory.create(moduleOf({ imports: [CoreModule], ...metadata }), { logger: false });
  afterTest(() => app.close());
  return app;
}

test("a standalone app runs after every module's bootstrap hook, and drains before any is destroyed", async () => {
  const seen: string[] = [];
  const watcher = (name: string) => ({
    provide: name,
    inject: [Availability],
    useFactory: (availability: Availability) => ({
      onApplicationBootstrap: () => delay(5).then(() => seen.push(availability.state.phase)),
      onModuleDestroy: () => seen.push(availability.state.phase),
    }),
  });
  const global = moduleOf({ providers: [watcher('global')] });
  Global()(global);
  const { app } = await boot({
    imports: [moduleOf({ providers: [watcher('feature')] }), CoreModule, global],
    providers: [watcher('root')],
  });
  expect([seen.splice(0), phaseOf(app)]).toEqual([Array(3).fill('starting'), 'running']);
  await app.close();
  expect(seen).toEqual(Array(3).fill('draining'));
});

test('an HTTP app runs once it listens, however long after init that is', async () => {
  useFastClock();
  const app = await createHttp({ controllers: [Routes] });
  await app.init();
  await elapse(1200);
  expect(phaseOf(app)).toBe('starting');
  await app.listen(0, '127.0.0.1');
  expect(phaseOf(app)).toBe('running');
});

test('a hybrid app waits for its transport too', async () => {
  const app = await createHttp({ controllers: [Routes] });
  const strategy = new ManualTransport();
  app.connectMicroservice({ strategy });
  await app.listen(0, '127.0.0.1');
  const started = app.startAllMicroservices();
  await eventually(() => expect(strategy.start).toBeDefined());
  expect(phaseOf(app)).toBe('starting');
  strategy.start!();
  await started;
  expect(phaseOf(app)).toBe('running');
});

test('an app with no routes need not start its HTTP server', async () => {
  useFastClock();
  const app = await createHttp({});
  await app.init();
  await eventually(() => expect(phaseOf(app)).toBe('running'));
});

test.each([
  [undefined, 'running'],
  [new Error('no broker'), 'starting'],
])('a microservice whose listen ends with %s is %s', async (error, phase) => {
  const strategy = new ManualTransport();
  const app = await NestFactory.createMicroservice(moduleOf({ imports: [CoreModule] }), { strategy, logger: false });
  afterTest(() => app.close());
  const outcome = app.listen().catch((thrown) => thrown);
  await eventually(() => expect(strategy.start).toBeDefined());
  expect(phaseOf(app)).toBe('starting');
  strategy.start!(error);
  expect([await outcome, phaseOf(app)]).toEqual([error, phase]);
});
