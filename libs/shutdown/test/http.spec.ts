import { once } from 'node:events';
import { connect as connectHttp2 } from 'node:http2';
import { connect } from 'node:net';
import { describe, expect, test } from '@jest/globals';
import { All, Controller, Get, Res, Sse } from '@nestjs/common';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { Contributions } from 'nest-cloud-kubernetes/core/internal';
import { EnvironmentModule } from 'nest-cloud-kubernetes/environment';
import { Availability, enableGracefulShutdown, type ShutdownOptions } from 'nest-cloud-kubernetes/health';
import { selfSignedCertificate } from 'nest-cloud-kubernetes/testing';
import { finalize, interval, map } from 'rxjs';
import { Agent, request } from 'undici';
import { afterTest } from '../../../test/support/app.js';
import { eventually } from '../../../test/support/eventually.js';
import { giveLocalhostTwoAddresses } from '../../../test/support/localhost.js';
import { describeUnless } from '../../../test/support/programs.js';
import {
  ADAPTERS,
  clientOf,
  createWebApp,
  gate,
  HelloController,
  OWN_PORT,
  startWebApp,
  type WebAppInput,
} from '../../../test/support/web-app.js';

/** More than the kernel's buffers hold. */
const LARGE = 32 * 1024 * 1024;

/** An app whose `/slow` waits for `release`, and which records what happens to it in `events`. */
async function start(options: ShutdownOptions, input: WebAppInput = {}) {
  const events: string[] = [];
  const slow = gate();
  @Controller()
  class Work {
    @Get('slow')
    async slow() {
      events.push('started');
      await slow.opened;
      events.push('finished');
      return 'done';
    }

    @Sse('events')
    events() {
      return interval(2).pipe(
        map((data) => ({ data: { data } })),
        finalize(() => events.push('unsubscribed')),
      );
    }

    @All('answer')
    async answer(@Res() response: any) {
      const raw = response.raw ?? response;
      raw.writeHead(200, { 'content-type': 'text/event-stream' }).write('data: first\n\n');
      await slow.opened;
      raw.end('data: last\n\n');
    }

    @Get('download')
    download(@Res() response: any) {
      (response.raw ?? response).write('half');
    }

    @Get('large')
    large() {
      return 'x'.repeat(LARGE);
    }

    onModuleDestroy() {
      events.push('destroyed');
    }
  }
  const started = await startWebApp({
    health: OWN_PORT,
    controllers: [HelloController, Work],
    prepare: (app) => enableGracefulShutdown(app, options),
    ...input,
  });
  const { app } = started;
  return { ...started, events, release: slow.open, shutDown: () => enableGracefulShutdown(app).shutDown() };
}

describe.each(ADAPTERS)('on %s', (adapter) => {
  test('through the delay readiness fails, liveness holds, and requests are served with Connection: close', async () => {
    const { web, management, events, shutDown } = await start({ delay: '2s' }, { adapter });
    expect((await web('/hello')).headers.connection).toBe('keep-alive');
    const done = shutDown();
    const [hello, ...probes] = await Promise.all([
      web('/hello'),
      web('/health/readiness'),
      management('/health/readiness'),
      web('/health/liveness'),
    ]);
    expect(hello).toMatchObject({ status: 200, headers: { connection: 'close' } });
    expect(probes.map(({ status, body }) => [status, body.status])).toEqual([
      [503, 'shutting_down'],
      [503, 'shutting_down'],
      [200, 'ok'],
    ]);
    expect(events).toEqual([]);
    await done;
    expect(events).toEqual(['destroyed']);
  });

  test('the listener closes, a running request finishes, and only then is anything destroyed', async () => {
    const { web, port, management, events, release, shutDown } = await start({}, { adapter });
    const running = web('/slow');
    await eventually(() => expect(events).toEqual(['started']));
    const done = shutDown();
    const late = clientOf(port);
    await eventually(() => expect(late('/hello')).rejects.toMatchObject({ code: 'ECONNREFUSED' }));
    expect((await management('/health/liveness')).status).toBe(200);
    release();
    expect(await running).toMatchObject({ text: 'done', headers: { connection: 'close' } });
    await done;
    expect(events).toEqual(['started', 'finished', 'destroyed']);
  });

  test('at the deadline an event stream is ended, and half a download is broken off', async () => {
    const { port, events, logs, shutDown } = await start({ timeout: 100 }, { adapter });
    const [stream, download] = await Promise.all(
      ['events', 'download'].map((path) => fetch(`http://127.0.0.1:${port}/${path}`)),
    );
    const bodies = Promise.allSettled([stream!.text(), download!.text()]);
    await shutDown();
    expect(await bodies).toMatchObject([{ value: expect.stringContaining('data:') }, { status: 'rejected' }]);
    expect(events).toEqual(['unsubscribed', 'destroyed']);
    expect(logs.join('\n')).toMatch(/WARN Cut off/);
  });

  test('an answer in events may finish, even to a GET', async () => {
    const { port, release, shutDown } = await start({}, { adapter });
    const answer = await fetch(`http://127.0.0.1:${port}/answer`);
    const done = shutDown();
    const late = clientOf(port);
    await eventually(() => expect(late('/hello')).rejects.toMatchObject({ code: 'ECONNREFUSED' }));
    release();
    expect(await answer.text()).toContain('last');
    await done;
  });

  test('at the deadline half an answer in events to a POST is broken off, since nobody will ask for the rest', async () => {
    const { port, shutDown } = await start({ timeout: 100 }, { adapter });
    const answer = await fetch(`http://127.0.0.1:${port}/answer`, { method: 'POST' });
    await Promise.all([expect(answer.text()).rejects.toThrow(), shutDown()]);
  });

  test('eventStreamTimeout ends the event streams of GETs early, and lets all else finish', async () => {
    const { port, events, logs, release, shutDown } = await start(
      { timeout: '10m', eventStreamTimeout: 0 },
      { adapter },
    );
    const stream = await fetch(`http://127.0.0.1:${port}/events`);
    const answer = await fetch(`http://127.0.0.1:${port}/answer`, { method: 'POST' });
    const done = shutDown();
    expect(await stream.text()).toContain('data:');
    release();
    expect(await answer.text()).toContain('last');
    await done;
    expect(events).toEqual(['unsubscribed', 'destroyed']);
    expect(logs.join('\n')).not.toMatch(/WARN|ERROR/);
  });

  test('a response that has ended but is still on its way to a slow reader arrives whole', async () => {
    const { port, shutDown } = await start({}, { adapter });
    const response = await fetch(`http://127.0.0.1:${port}/large`);
    const done = shutDown();
    const late = clientOf(port);
    await eventually(() => expect(late('/hello')).rejects.toMatchObject({ code: 'ECONNREFUSED' }));
    expect((await response.arrayBuffer()).byteLength).toBe(LARGE);
    await done;
  });

  test('idle and never-used connections hold nothing up', async () => {
    const { web, port, logs, shutDown } = await start({ timeout: '10m' }, { adapter });
    const unused = connect(port, '127.0.0.1').resume();
    await once(unused, 'connect');
    await web('/hello');
    await Promise.all([shutDown(), once(unused, 'close')]);
    expect(logs.join('\n')).not.toMatch(/WARN|ERROR/);
  });
});

test('an HTTPS server is drained in the same way', async () => {
  const httpsOptions = selfSignedCertificate(['127.0.0.1']);
  const { port, events, release, shutDown } = await start({ timeout: '10m' }, { httpsOptions });
  const dispatcher = new Agent({ connect: { ca: httpsOptions.cert } });
  afterTest(() => dispatcher.destroy());
  const get = async (path: string) => (await request(`https://127.0.0.1:${port}${path}`, { dispatcher })).body.text();
  const running = get('/slow');
  expect(await get('/health/readiness')).toContain('"ok"');
  await eventually(() => expect(events).toEqual(['started']));
  const done = shutDown();
  await eventually(() => expect(get('/hello')).rejects.toMatchObject({ code: 'ECONNREFUSED' }));
  release();
  expect(await running).toBe('done');
  await done;
  expect(events).toEqual(['started', 'finished', 'destroyed']);
});

describeUnless(process.platform !== 'linux' && 'a second loopback address', 'on a localhost with two addresses', () => {
  test("Fastify's server for a second address of localhost has the probes and the drain too", async () => {
    giveLocalhostTwoAddresses();
    const { app } = await createWebApp({ adapter: 'fastify' });
    const shutdown = enableGracefulShutdown(app.useGlobalGuards({ canActivate: () => false }), { delay: '1s' });
    await app.listen(0, 'localhost');
    const second = `http://127.0.0.2:${app.getHttpServer().address().port}`;
    expect((await fetch(`${second}/health/readiness`)).status).toBe(200);
    const done = shutdown.shutDown();
    expect((await fetch(`${second}/hello`)).headers.get('connection')).toBe('close');
    await done;
  });
});

test('an upgraded connection is cut at the deadline', async () => {
  const { app, port, events, shutDown } = await start({ timeout: 50 });
  app
    .getHttpServer()
    .on('upgrade', (_: unknown, socket: any) => socket.write('HTTP/1.1 101 Switching Protocols\r\n\r\n'));
  const socket = connect(port, '127.0.0.1');
  socket.write('GET / HTTP/1.1\r\nHost: a\r\nConnection: upgrade\r\nUpgrade: chat\r\n\r\n');
  await once(socket, 'data');
  await Promise.all([shutDown(), once(socket, 'close')]);
  expect(events).toEqual(['destroyed']);
});

test('an HTTP/2 client is sent GOAWAY, and its running request finishes', async () => {
  const adapter = new FastifyAdapter({ http2: true }) as any;
  const { port, events, release, shutDown } = await start({ timeout: '10m' }, { adapter });
  const session = connectHttp2(`http://127.0.0.1:${port}`);
  afterTest(() => session.destroy());
  expect((await once(session.request({ ':path': '/health/readiness' }).resume(), 'response'))[0][':status']).toBe(200);
  const running = session.request({ ':path': '/slow' }).toArray();
  await eventually(() => expect(events).toEqual(['started']));
  const done = shutDown();
  await once(session, 'goaway');
  release();
  expect(String(await running)).toBe('done');
  await done;
  expect(events).toEqual(['started', 'finished', 'destroyed']);
});

test('an event stream over HTTP/2 is ended too', async () => {
  const adapter = new FastifyAdapter({ http2: true }) as any;
  const { port, events, logs, shutDown } = await start({ timeout: '10m', eventStreamTimeout: 0 }, { adapter });
  const session = connectHttp2(`http://127.0.0.1:${port}`);
  afterTest(() => session.destroy());
  const stream = session.request({ ':path': '/events' });
  await once(stream, 'response');
  await Promise.all([stream.toArray(), shutDown()]);
  expect([stream.rstCode, events]).toEqual([0, ['unsubscribed', 'destroyed']]);
  expect(logs.join('\n')).not.toMatch(/WARN|ERROR/);
});

test('drain hooks run at the start, without HealthModule, and the longest delay is kept', async () => {
  const { app, events, logs, shutDown } = await start(
    { delay: 10 },
    { health: false, imports: [EnvironmentModule.forRoot()] },
  );
  const availability = app.get(Availability);
  app
    .get(Contributions)
    .drainHooks.push(
      { delayMs: 300, onDrain: () => void events.push(`hook while ${availability.state.phase}`) },
      { delayMs: 20, onDrain: () => Promise.reject(new Error('registry gone')) },
    );
  const began = performance.now();
  await shutDown();
  expect(performance.now() - began).toBeGreaterThan(290);
  expect(events).toEqual(['hook while draining', 'destroyed']);
  expect(logs.join('\n')).toMatch(/ERROR A drain hook failed during shutdown: registry gone/);
});

test('a drain hook that hangs is left behind at the deadline', async () => {
  const { app, events, shutDown } = await start({ timeout: 50 });
  app.get(Contributions).drainHooks.push({ onDrain: () => new Promise(() => {}) });
  await shutDown();
  expect(events).toEqual(['destroyed']);
});

test('it needs none of the modules, and settings beat its options', async () => {
  const env = { SPRING_LIFECYCLE_TIMEOUTPERSHUTDOWNPHASE: '3s' };
  const { logs, events, shutDown } = await start({ timeout: '1s' }, { health: false, env });
  await shutDown();
  expect(logs.join('\n')).toMatch(/serving for 0 ms more, then waiting up to 3000 ms/);
  expect(events).toEqual(['destroyed']);
});

test('a bad option fails at once', async () => {
  await expect(start({ delay: 'soon' })).rejects.toMatchObject({ code: 'CONFIG_INVALID' });
});

test('app.close() leaves no signal listener', async () => {
  const listeners = () => ['SIGTERM', 'SIGINT', 'SIGHUP'].map((signal) => process.listenerCount(signal));
  const before = listeners();
  const { app } = await start({}, { prepare: (app) => enableGracefulShutdown(app.enableShutdownHooks()) });
  expect(listeners()).toEqual(before.map((count) => count + 1));
  await app.close();
  expect(listeners()).toEqual(before);
});
