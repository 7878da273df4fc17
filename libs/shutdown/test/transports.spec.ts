import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, test } from '@jest/globals';
import { Controller, type INestApplication } from '@nestjs/common';
import {
  ClientProxy,
  ClientProxyFactory,
  EventPattern,
  MessagePattern,
  Server,
  Transport,
} from '@nestjs/microservices';
import { selfSignedCertificate } from 'nest-cloud-kubernetes/testing';
import { defer, firstValueFrom } from 'rxjs';
import { afterTest } from '../../../test/support/app.js';
import { eventually } from '../../../test/support/eventually.js';
import { freePort } from '../../../test/support/free-port.js';
import { gate } from '../../../test/support/web-app.js';
import { complaints, refuses, slowWork, startDrained, waitsFor } from './support.js';

const connecting = (options: object) => async (app: INestApplication) => {
  app.connectMicroservice(options);
  await app.startAllMicroservices();
};

describe('TCP', () => {
  test.each(['plain', 'TLS', 'enabled late'])(
    '%s, under calls that never pause: each call that ran is answered',
    async (kind) => {
      const ran: number[] = [];
      const events: number[] = [];
      let sent = 0;
      @Controller()
      class Stock {
        /** Lasts until two more have been sent. */
        @MessagePattern('reserve')
        async reserve(id: number) {
          ran.push(id);
          await eventually(() => expect(sent).toBeGreaterThan(id + 2));
          return id;
        }

        @EventPattern('seen')
        seen(id: number) {
          events.push(id);
        }
      }
      const tls = kind === 'TLS' ? selfSignedCertificate(['127.0.0.1']) : undefined;
      const options = { host: '127.0.0.1', port: await freePort(), retryAttempts: 5 };
      const connect = connecting({ transport: Transport.TCP, options: { ...options, tlsOptions: tls } });
      const app = await (kind === 'enabled late'
        ? startDrained({ controllers: [Stock] }, undefined, connect)
        : startDrained({ controllers: [Stock], prepare: connect }));
      const client = ClientProxyFactory.create({
        transport: Transport.TCP,
        options: { ...options, tlsOptions: tls && { ca: tls.cert } },
      });
      afterTest(() => client.close());
      const outcomes: Promise<number | string>[] = [];
      const load = setInterval(() => {
        outcomes.push(firstValueFrom(client.send('reserve', ++sent)).catch(({ message }) => message));
        client.emit('seen', sent).subscribe({ error: () => {} });
      }, 10);
      afterTest(() => clearInterval(load));
      await eventually(() => expect(ran.length).toBeGreaterThan(5));

      await app.shutDown();
      clearInterval(load);
      const results = await Promise.all(outcomes);
      expect(results.filter((result) => typeof result === 'number')).toEqual(ran);
      const refused = results.flatMap((result, index) =>
        String(result).includes('has not run this call') ? index + 1 : [],
      );
      expect(refused.length).toBeGreaterThan(0);
      // Events are never refused. Only the one that was written as the connection closed may be missing.
      expect(events).toEqual(expect.arrayContaining([...ran, ...refused.slice(0, -1)]));
      expect([await refuses(options.port), app.logs.filter((line) => line.includes('Cut off'))]).toEqual([true, []]);
    },
  );

  test('short calls are served beside a long one, and retryAttempts does not open the port again', async () => {
    const work = slowWork();
    @Controller()
    class Stock {
      @MessagePattern('long')
      long() {
        return work.run();
      }

      @MessagePattern('short')
      short() {
        return 'short';
      }
    }
    const transport = {
      transport: Transport.TCP as const,
      options: { host: '127.0.0.1', port: await freePort(), retryAttempts: 5 },
    };
    const held = gate();
    const hook = { provide: 'hook', useValue: { onApplicationDrain: () => held.opened } };
    const app = await startDrained({ controllers: [Stock], providers: [hook], prepare: connecting(transport) });
    const closed = once(app.app.getMicroservices()[0].unwrap(), 'close');
    const client = ClientProxyFactory.create(transport);
    afterTest(() => client.close());
    const long = firstValueFrom(client.send('long', {}));
    await work.started();
    const done = app.shutDown();
    await waitsFor(app.logs, 'Stock.long');
    expect(await firstValueFrom(client.send('short', {}))).toBe('short');
    work.release();
    expect(await long).toBe('done');
    await closed;
    // Nest's retry is a timer of 0 ms that was set before this one.
    await delay(1);
    expect(await refuses(transport.options.port)).toBe(true);
    held.open();
    await done;
  });
});

/** A broker's client, whose `close` also ends its acknowledgements. */
class Mailbox extends Server {
  readonly acknowledged: string[] = [];
  closes = 0;

  listen(callback: () => void) {
    callback();
  }

  async deliver(id: string) {
    await this.getHandlerByPattern('mail')!(id, {});
    if (this.closes === 0) this.acknowledged.push(id);
  }

  close() {
    this.closes++;
  }

  on() {}

  unwrap<T>(): T {
    throw new Error('Not supported');
  }
}

describe('a custom transport', () => {
  async function start<T extends Mailbox>(strategy: T, delayMs = 0) {
    const work = slowWork();
    @Controller()
    class Mail {
      @EventPattern('mail')
      read() {
        return work.run();
      }
    }
    const input = { controllers: [Mail], providers: [work.pool], prepare: connecting({ strategy }) };
    return { ...work, ...(await startDrained(input, { delay: delayMs })), strategy };
  }

  test('that is idle is closed at the signal, and only once', async () => {
    const { strategy, port, shutDown } = await start(new Mailbox(), 500);
    const done = shutDown();
    await eventually(() => expect(strategy.closes).toBe(1));
    expect(await refuses(port)).toBe(false);
    await done;
    expect(strategy.closes).toBe(1);
  });

  test('is closed after the message in hand has been acknowledged', async () => {
    const { strategy, logs, events, release, shutDown } = await start(new Mailbox());
    void strategy.deliver('first');
    const done = shutDown();
    await waitsFor(logs, 'Mail.read');
    release();
    await done;
    expect([strategy.acknowledged, strategy.closes, events]).toEqual([
      ['first'],
      1,
      ['started', 'finished', 'destroyed'],
    ]);
  });

  test('is closed at once when it delivers another, which runs too', async () => {
    const { strategy, logs, events, release, shutDown } = await start(new Mailbox());
    void strategy.deliver('first');
    const done = shutDown();
    void strategy.deliver('second');
    await waitsFor(logs, 'Mail.read (2)');
    expect(strategy.closes).toBe(1);
    release();
    await done;
    expect(events).toEqual(['started', 'started', 'finished', 'finished', 'destroyed']);
  });

  test('with stopConsuming stays open to the end', async () => {
    let stops = 0;
    const { strategy, logs, release, shutDown } = await start(
      Object.assign(new Mailbox(), { stopConsuming: () => stops++ }),
    );
    void strategy.deliver('first');
    const done = shutDown();
    void strategy.deliver('on its way');
    await waitsFor(logs, 'Mail.read (2)');
    release();
    await done;
    expect([stops, strategy.acknowledged, strategy.closes]).toEqual([1, ['first', 'on its way'], 1]);
  });

  test('that stands on a server is served through the delay', async () => {
    const server = createServer();
    const { strategy, app, shutDown } = await start(Object.assign(new Mailbox(), { unwrap: () => server }), 300);
    let wasHttpOpen: boolean | undefined;
    strategy.close = () => void (wasHttpOpen = app.getHttpServer().listening);
    await shutDown();
    expect(wasHttpOpen).toBe(false);
  });
});

test.each(['a provider', 'a field'])(
  'an event that nobody awaits is published first, by a client that is %s',
  async (place) => {
    const work = slowWork();
    class Events extends ClientProxy {
      async connect() {}
      close() {}
      unwrap<T>() {
        return undefined as T;
      }
      protected publish() {
        return () => {};
      }
      protected dispatchEvent(): Promise<any> {
        return work.run();
      }
    }
    const events = new Events();
    const useValue = place === 'a field' ? { events } : events;
    const app = await startDrained({ providers: [{ provide: 'events', useValue }, work.pool] });
    events.emit('ordered', {});
    const done = app.shutDown();
    await waitsFor(app.logs, 'Events.emit');
    work.release();
    await done;
    expect([work.events, complaints(app.logs)]).toEqual([['started', 'finished', 'destroyed'], []]);
  },
);

test("a client's own emit, which sends for each subscriber, sends once", async () => {
  const work = slowWork();
  class Signed extends ClientProxy {
    async connect() {}
    close() {}
    unwrap = <T>() => undefined as T;
    override emit(pattern: unknown, data: unknown): any {
      return defer(() => super.emit(pattern, data));
    }
    protected publish = () => () => {};
    protected dispatchEvent(): Promise<any> {
      return work.run();
    }
  }
  const app = await startDrained({ providers: [Signed, work.pool] });
  app.app.get(Signed).emit('ordered', {}).subscribe();
  const done = app.shutDown();
  await waitsFor(app.logs, 'Signed.emit');
  work.release();
  await done;
  expect(work.events).toEqual(['started', 'finished', 'destroyed']);
});
