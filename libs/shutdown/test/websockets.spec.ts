import { once } from 'node:events';
import { connect } from 'node:net';
import { describe, expect, test } from '@jest/globals';
import type { INestApplication } from '@nestjs/common';
import { WsAdapter } from '@nestjs/platform-ws';
import { SubscribeMessage, WebSocketGateway } from '@nestjs/websockets';
import { enableGracefulShutdown } from 'nest-cloud-kubernetes/shutdown';
import { NEVER } from 'rxjs';
import { io } from 'socket.io-client';
import websocket from 'websocket';
import { WebSocket, WebSocketServer } from 'ws';
import { afterTest } from '../../../test/support/app.js';
import { eventually } from '../../../test/support/eventually.js';
import { freePort } from '../../../test/support/free-port.js';
import { ADAPTERS } from '../../../test/support/web-app.js';
import { complaints, refuses, slowWork, startDrained, waitsFor } from './support.js';

function chatOn(port = 0, options: object = {}) {
  const work = slowWork();
  const goodbye = slowWork();
  let received = 0;
  @WebSocketGateway(port, options)
  class Chat {
    @SubscribeMessage('slow')
    async slow() {
      return { event: 'answer', data: await work.run() };
    }

    @SubscribeMessage('echo')
    echo() {
      return { event: 'answer', data: 'echo' };
    }

    /** Each call lasts until the next one arrives, so that there is never a pause. */
    @SubscribeMessage('overlap')
    async overlap() {
      const own = ++received;
      await eventually(() => expect(received > own || goodbye.events.length > 0).toBe(true));
    }

    @SubscribeMessage('endless')
    endless() {
      work.events.push('started');
      return NEVER;
    }

    async handleDisconnect() {
      await goodbye.run();
      work.events.push('left');
    }
  }
  return { ...work, goodbye, received: () => received, providers: [Chat, work.pool] };
}

const withWs = (app: INestApplication) => app.useWebSocketAdapter(new WsAdapter(app));

async function open(port: number, path = '/') {
  const socket = new WebSocket(`ws://127.0.0.1:${port}${path}`);
  afterTest(() => socket.terminate());
  const answers: unknown[] = [];
  socket.on('message', (data: Buffer) => answers.push(JSON.parse(data.toString()).data));
  // Whether a client that reconnected at that very moment would have been refused.
  const closed = once(socket, 'close').then(async ([code]) => ({ code, cannotReturn: await refuses(port) }));
  await once(socket, 'open');
  return { socket, answers, closed, send: (event: string) => socket.send(JSON.stringify({ event })) };
}

const GONE = { code: 1001, cannotReturn: true };

describe('a ws gateway', () => {
  test.each([
    ['express', false, {}],
    ['fastify', false, {}],
    ['express', false, { perMessageDeflate: { threshold: 0 } }],
    ['express', true, { host: '127.0.0.1' }],
    ['express', true, { host: '127.0.0.1', path: '/chat' }],
  ] as const)('on %s (own port: %s, %j) answers, and then closes with 1001', async (adapter, ownPort, options) => {
    const own = ownPort ? await freePort() : 0;
    const chat = chatOn(own, options);
    const app = await startDrained({ adapter, providers: chat.providers, prepare: withWs });
    const address = [own || app.port, 'path' in options ? options.path : '/'] as const;
    const [busy, idle] = [await open(...address), await open(...address)];
    busy.send('slow');
    await chat.started();

    const done = app.shutDown();
    expect(await idle.closed).toEqual(GONE);
    await waitsFor(app.logs, 'Chat.slow');
    chat.release();
    expect([await busy.closed, busy.answers]).toEqual([GONE, ['done']]);
    await eventually(() => expect(chat.goodbye.events).toHaveLength(2));
    chat.goodbye.release();
    await done;
    expect([chat.events, complaints(app.logs)]).toEqual([['started', 'finished', 'left', 'left', 'destroyed'], []]);
  });

  test('serves old and new clients through the delay, also with an adapter that was set first', async () => {
    const chat = chatOn();
    chat.goodbye.release();
    const app = await startDrained({ providers: chat.providers }, { delay: '1s' }, withWs);
    const old = await open(app.port);
    const done = app.shutDown();
    const clients = [old, await open(app.port)];
    for (const client of clients) client.send('echo');
    for (const client of clients) expect([await client.closed, client.answers]).toEqual([GONE, ['echo']]);
    await done;
  });

  test('closes a client whose calls never pause', async () => {
    const chat = chatOn();
    chat.goodbye.release();
    const app = await startDrained({ providers: chat.providers, prepare: withWs });
    const client = await open(app.port);
    const load = setInterval(() => client.send('overlap'), 10);
    afterTest(() => clearInterval(load));
    await eventually(() => expect(chat.received()).toBeGreaterThan(2));
    await app.shutDown();
    expect(await client.closed).toEqual(GONE);
  });

  test('closes with 1001 at the timeout too', async () => {
    const chat = chatOn();
    chat.goodbye.release();
    const app = await startDrained({ providers: chat.providers, prepare: withWs }, { timeout: 0 });
    const client = await open(app.port);
    client.send('endless');
    await chat.started();
    await app.shutDown();
    expect(await client.closed).toEqual(GONE);
    expect(complaints(app.logs)).toEqual([expect.stringMatching(/Cut off.*Chat.endless/)]);
  });

  test('does not wait for a client that never answers its goodbye', async () => {
    const chat = chatOn();
    chat.goodbye.release();
    const app = await startDrained({ providers: chat.providers, prepare: withWs });
    const client = await open(app.port);
    client.socket.pause();
    await app.shutDown();
    client.socket.resume();
    expect(await client.closed).toEqual(GONE);
  });
});

describe('a socket.io gateway', () => {
  test.each([
    ['express', ['websocket'], false, '/'],
    ['fastify', ['websocket'], false, '/rooms'],
    ['express', ['polling', 'websocket'], false, '/'],
    ['express', ['websocket'], true, '/rooms'],
    ['express', ['polling'], false, '/'],
    ['express', ['polling'], true, '/'],
  ] as const)(
    'on %s by %j (own port: %s, in %s) answers, and lets its client reconnect',
    async (adapter, transports, ownPort, namespace) => {
      const own = ownPort ? await freePort() : 0;
      const chat = chatOn(own, namespace === '/' ? {} : { namespace });
      chat.goodbye.release();
      const app = await startDrained({ adapter, providers: chat.providers });
      const client = io(`http://127.0.0.1:${own || app.port}${namespace}`, {
        transports: [...transports],
        reconnectionDelay: 60_000,
        forceNew: true,
      });
      afterTest(() => client.close());
      const seen: unknown[] = [];
      client.on('answer', (answer) => seen.push(answer));
      client.on('disconnect', (reason, details: any) => seen.push(reason, details?.context?.code));
      await eventually(() =>
        expect([client.connected, client.io.engine.transport.name]).toEqual([true, transports.at(-1)]),
      );
      client.emit('slow');
      await chat.started();

      const done = app.shutDown();
      await waitsFor(app.logs, 'Chat.slow');
      chat.release();
      await done;
      const isPolling = transports.at(-1) === 'polling';
      // The poll that carries the answer is the last: the next finds the listener closed.
      const reason = isPolling ? expect.stringMatching(/^transport (close|error)$/) : 'transport close';
      await eventually(() => expect(seen).toEqual(['done', reason, isPolling ? undefined : 1001]));
      expect([client.active, chat.events, complaints(app.logs)]).toEqual([
        true,
        ['started', 'finished', 'left', 'destroyed'],
        [],
      ]);
    },
  );
});

describe.each(ADAPTERS)('a server that is no gateway, on %s', (adapter) => {
  test('of ws is closed with 1001, after the work that it tracks', async () => {
    const work = slowWork();
    const app = await startDrained({ adapter, providers: [work.pool] });
    new WebSocketServer({ server: app.app.getHttpServer() }).on('connection', (socket) => {
      const answer = async () => socket.send(JSON.stringify({ data: await work.run() }));
      socket.on('message', () => void enableGracefulShutdown(app.app).track(answer(), 'an answer'));
    });
    const client = await open(app.port);
    client.send('slow');
    await work.started();
    const done = app.shutDown();
    await waitsFor(app.logs, 'an answer');
    work.release();
    expect([await client.closed, client.answers]).toEqual([GONE, ['done']]);
    await done;
  });

  test('of another library is closed with 1001', async () => {
    const app = await startDrained({ adapter });
    new websocket.server({ httpServer: app.app.getHttpServer(), autoAcceptConnections: true });
    const client = await open(app.port);
    await app.shutDown();
    expect([await client.closed, complaints(app.logs)]).toEqual([GONE, []]);
  });
});

test('a handshake that has not been answered is broken off, with nothing written', async () => {
  const app = await startDrained({});
  const asked = once(app.app.getHttpServer(), 'upgrade');
  const socket = connect(app.port, '127.0.0.1');
  socket.write('GET / HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: WebSocket\r\n\r\n');
  await asked;
  const [received] = await Promise.all([socket.toArray(), app.shutDown()]);
  expect(received).toEqual([]);
});
