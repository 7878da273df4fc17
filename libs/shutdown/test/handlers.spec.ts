import { describe, expect, test } from '@jest/globals';
import {
  type CallHandler,
  Controller,
  type ExecutionContext,
  Get,
  Inject,
  Injectable,
  Scope,
  UseGuards,
  UseInterceptors,
} from '@nestjs/common';
import { CqrsModule, EventBus, EventsHandler } from '@nestjs/cqrs';
import { EventEmitter2, EventEmitterModule, OnEvent } from '@nestjs/event-emitter';
import { EnvironmentModule } from 'nest-cloud-kubernetes/environment';
import { enableGracefulShutdown, GracefulShutdown } from 'nest-cloud-kubernetes/shutdown';
import { concatMap, defer, of, timeout } from 'rxjs';
import { boot } from '../../../test/support/app.js';
import { eventually } from '../../../test/support/eventually.js';
import { ADAPTERS } from '../../../test/support/web-app.js';
import { complaints, slowWork, startDrained, waitsFor } from './support.js';

async function expectAwaited(
  work: ReturnType<typeof slowWork>,
  app: { logs: string[]; shutDown(): Promise<void> },
  name: string,
) {
  await work.started();
  const done = app.shutDown();
  await waitsFor(app.logs, name);
  work.release();
  await done;
  expect([work.events, complaints(app.logs)]).toEqual([['started', 'finished', 'destroyed'], []]);
}

describe.each(ADAPTERS)('on %s, with the client gone, the drain waits for', (adapter) => {
  test.each(['handler', 'guard', 'interceptor', 'timed-out', 'scoped'])('/%s', async (path) => {
    const work = slowWork();
    @Controller()
    class Orders {
      @Get('handler')
      handler() {
        return work.run();
      }

      @Get('guard')
      @UseGuards({ canActivate: () => work.run().then(Boolean) })
      guard() {}

      @Get('interceptor')
      @UseInterceptors({ intercept: (_: unknown, next: CallHandler) => next.handle().pipe(concatMap(work.run)) })
      commit() {}

      @Get('timed-out')
      @UseInterceptors({
        intercept: (_: unknown, next: CallHandler) => next.handle().pipe(timeout({ each: 1, with: () => of('late') })),
      })
      late() {
        return work.run();
      }
    }
    @Controller({ scope: Scope.REQUEST })
    class ScopedOrders {
      @Get('scoped')
      scoped() {
        return work.run();
      }
    }
    const app = await startDrained({ adapter, controllers: [Orders, ScopedOrders], providers: [work.pool] });
    const client = new AbortController();
    void fetch(`http://127.0.0.1:${app.port}/${path}`, { signal: client.signal }).catch(() => {});
    await work.started();
    client.abort();
    await expectAwaited(work, app, 'Orders.');
  });
});

test.each([
  ['a singleton', Scope.DEFAULT, false],
  ['a singleton, with async: true', Scope.DEFAULT, true],
  ['a request-scoped provider', Scope.REQUEST, false],
])('it waits for an @OnEvent listener of %s', async (_, scope, async) => {
  const work = slowWork();
  @Injectable({ scope })
  class Mailer {
    @OnEvent('ordered', { async })
    send() {
      return work.run();
    }
  }
  const app = await startDrained({ imports: [EventEmitterModule.forRoot()], providers: [Mailer, work.pool] });
  app.app.get(EventEmitter2).emit('ordered', {});
  await expectAwaited(work, app, 'Mailer.send');
});

test('it waits for a CQRS event handler', async () => {
  const work = slowWork();
  class Ordered {}
  @EventsHandler(Ordered)
  class Projection {
    handle() {
      return work.run();
    }
  }
  const app = await startDrained({ imports: [CqrsModule.forRoot()], providers: [Projection, work.pool] });
  app.app.get(EventBus).publish(new Ordered());
  await expectAwaited(work, app, 'Projection.handle');
});

describe("the user's own work", () => {
  test('onApplicationDrain is called once at the signal, and awaited', async () => {
    const work = slowWork();
    class Poller {
      onApplicationDrain() {
        return work.run();
      }
    }
    const app = await startDrained({ providers: [Poller, { provide: 'alias', useExisting: Poller }, work.pool] });
    expect(work.events).toEqual([]);
    void app.shutDown();
    await expectAwaited(work, app, 'Poller.onApplicationDrain');
  });

  test('the injected GracefulShutdown tracks a promise, and aborts its signal', async () => {
    const work = slowWork();
    class Exports {
      constructor(@Inject(GracefulShutdown) readonly shutdown: GracefulShutdown) {}
    }
    const app = await startDrained({ imports: [EnvironmentModule.forRoot()], providers: [Exports, work.pool] });
    const { shutdown } = app.app.get(Exports);
    expect(shutdown).toBe(enableGracefulShutdown(app.app));
    await expect(shutdown.track(Promise.reject(new Error('no disk')))).rejects.toThrow('no disk');
    const result = shutdown.track(work.run(), 'the export');
    expect(shutdown.signal.aborted).toBe(false);
    await expectAwaited(work, app, 'the export');
    expect([await result, shutdown.signal.aborted]).toEqual(['done', true]);
  });

  test('without enableGracefulShutdown, shutDown() says so, and closing aborts the signal', async () => {
    const { app } = await boot({ imports: [EnvironmentModule.forRoot()] });
    const shutdown = app.get(GracefulShutdown);
    await expect(shutdown.shutDown()).rejects.toMatchObject({ code: 'SHUTDOWN_NOT_ENABLED' });
    await app.close();
    expect([shutdown.enabled, shutdown.signal.aborted]).toEqual([false, true]);
  });
});

test('what is cut off is named', async () => {
  const work = slowWork();
  @Controller()
  class Reports {
    @Get('report')
    build() {
      return work.run();
    }
  }
  const app = await startDrained({ controllers: [Reports], providers: [work.pool] }, { timeout: 0 });
  const answers = Promise.allSettled([app.web('/report'), app.web('/report')]);
  await eventually(() => expect(work.events).toHaveLength(2));
  await app.shutDown();
  expect(complaints(app.logs)).toEqual([
    expect.stringMatching(/Cut off after 0 ms: Reports.build \(2\), HTTP connection \(2\)/),
  ]);
  expect(await answers).toMatchObject([{ status: 'rejected' }, { status: 'rejected' }]);
});

test("one app's drain does not wait for another's handlers", async () => {
  const work = slowWork();
  @Controller()
  class Shared {
    @Get('slow')
    slow() {
      return work.run();
    }
  }
  const [busy, idle] = [await startDrained({ controllers: [Shared] }), await startDrained({ controllers: [Shared] })];
  const answer = busy.web('/slow');
  await work.started();
  await idle.shutDown();
  work.release();
  expect((await answer).text).toBe('done');
});

test('until the signal, an app sees its own handlers, results and providers', async () => {
  const seen: unknown[] = [];
  // A query builder runs each time that its `then` is called.
  // oxlint-disable-next-line unicorn/no-thenable
  const query = { then: (resolve: (rows: string) => void) => resolve(`rows ${seen.push('query')}`) };
  @Controller()
  class Rows {
    @Get('rows')
    @UseGuards({ canActivate: (context: ExecutionContext) => Boolean(seen.push(context.getHandler())) })
    rows() {
      return query;
    }

    @Get('cold')
    cold() {
      return defer(() => of(`cold ${seen.push('subscribed')}`));
    }
  }
  const rows = Reflect.get(Rows.prototype, 'rows');
  let isStrict = false;
  const strict = new Proxy(
    {},
    {
      get: (_, key) => {
        if (isStrict) throw new Error(`No request to read ${String(key)} from`);
      },
    },
  );
  const { web, app } = await startDrained(
    { controllers: [Rows], providers: [{ provide: 'proxy', useValue: strict }], prepare: () => (isStrict = false) },
    {},
    () => (isStrict = true),
  );
  expect([(await web('/rows')).text, (await web('/cold')).text]).toEqual(['rows 2', 'cold 3']);
  expect([seen, Object.keys(app.get(Rows))]).toEqual([[rows, 'query', 'subscribed'], []]);
  // With a listener for `upgrade`, Node would not treat this as a request.
  expect(app.getHttpServer().listenerCount('upgrade')).toBe(0);
});
