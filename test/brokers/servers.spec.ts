import { once } from 'node:events';
import { connect } from 'node:net';
import { describe, expect, test } from '@jest/globals';
import { ClientProxyFactory, Transport } from '@nestjs/microservices';
import { firstValueFrom, type Observable } from 'rxjs';
import { io } from 'socket.io-client';
import { WebSocket } from 'ws';
import { afterTest } from '../support/app.js';
import { eventually } from '../support/eventually.js';
import { freePort } from '../support/free-port.js';
import type { ServerSetup } from './fixtures/server.js';
import { packageDefinition } from './fixtures/tasks-proto.js';
import { OURS, say, startApp, STOCK, type Variant } from './support/apps.js';

const CLEAN_END = { exitCode: 0, unfinished: [], complaints: [] };

async function startServer(variant: Variant, setup: Partial<ServerSetup>) {
  const port = await freePort();
  return { ...(await startApp<ServerSetup>('server', variant, { port, ...setup })), port };
}

/** Runs a scenario with our shutdown and with Nest's, and checks each outcome. */
function compare<T>(title: string, run: (variant: Variant) => Promise<T>, ours: object, stock: (outcome: T) => void) {
  describe(title, () => {
    test.each(OURS)('on Nest $nest', async (variant) =>
      expect(await run(variant)).toMatchObject({ ...CLEAN_END, ...ours }),
    );
    test('on stock Nest', async () => stock(await run(STOCK)));
  });
}

const isCutOff = ({ unfinished }: { unfinished: string[] }) => expect(unfinished).not.toEqual([]);

compare(
  'a cron job that is running ends, and none starts',
  async (variant) => {
    const app = await startServer(variant, { cron: true, delay: 4500 });
    await app.hasStarted(1);
    return app.terminate();
  },
  { lastStartMs: 0 },
  isCutOff,
);

compare(
  'a handler whose client has left ends',
  async (variant) => {
    const app = await startServer(variant, {});
    const socket = connect(app.port, '127.0.0.1');
    socket.write('GET /work?id=left&ms=1500 HTTP/1.1\r\nHost: app\r\n\r\n');
    await app.hasStarted(1);
    socket.destroy();
    return app.terminate();
  },
  {},
  isCutOff,
);

async function closeWebSockets(variant: Variant, platform?: ServerSetup['platform']) {
  const app = await startServer(variant, { gateway: 'ws', platform });
  const [busy, idle] = [0, 1].map(() => new WebSocket(`ws://127.0.0.1:${app.port}`));
  const replies: string[] = [];
  await Promise.all([once(busy, 'open'), once(idle, 'open')]);
  const closed = Promise.all([busy, idle].map(async (socket) => (await once(socket, 'close'))[0]));
  busy.on('message', (reply: Buffer) => replies.push(JSON.parse(reply.toString())));
  busy.send(JSON.stringify({ event: 'work', data: { id: 'last', ms: 1000 } }));
  await app.hasStarted(1);
  return { ...(await app.terminate()), codes: await closed, replies };
}
const GOODBYE = { codes: [1001, 1001], replies: ['last'] };

compare('ws clients get their replies, then 1001', closeWebSockets, GOODBYE, isCutOff);

test.each(['fastify', 'node'] as const)('so they do on the platform %s', async (platform) => {
  expect(await closeWebSockets(OURS[0], platform)).toMatchObject({ ...CLEAN_END, ...GOODBYE });
});

compare(
  'a socket.io client gets its reply, and is left to reconnect',
  async (variant) => {
    const app = await startServer(variant, { gateway: 'socket.io' });
    const client = io(`http://127.0.0.1:${app.port}`, { transports: ['websocket'], reconnection: false });
    afterTest(() => client.close());
    const reply = client.emitWithAck('work', { id: 'last', ms: 1000 }).catch(String);
    const left = new Promise((resolve) =>
      client.on('disconnect', (why, { context }: any = {}) => resolve([why, context?.code])),
    );
    await app.hasStarted(1);
    return { ...(await app.terminate()), reply: await reply, left: await left };
  },
  { reply: 'last', left: ['transport close', 1001] },
  isCutOff,
);

test.each([...OURS, STOCK])(
  'an idle WebSocket lets the app exit within a second: $shutdown on Nest $nest',
  async (variant) => {
    const app = await startServer(variant, { gateway: 'ws' });
    await once(new WebSocket(`ws://127.0.0.1:${app.port}`), 'open');
    const { tookMs } = await app.terminate();
    say('An idle WebSocket', variant, { tookMs });
    expect(tookMs).toBeLessThan(1000);
  },
);

function stockClient(transport: 'TCP' | 'gRPC', port: number): (task: object) => Observable<unknown> {
  if (transport === 'TCP') {
    const client = ClientProxyFactory.create({ transport: Transport.TCP, options: { host: '127.0.0.1', port } });
    afterTest(() => client.close());
    return (task) => client.send('work', task);
  }
  const options = { url: `127.0.0.1:${port}`, package: 'test', packageDefinition };
  const client = ClientProxyFactory.create({ transport: Transport.GRPC, options });
  afterTest(() => client.close());
  const tasks = client.getService<{ work(task: object): Observable<unknown> }>('Tasks');
  return (task) => tasks.work(task);
}

for (const transport of ['TCP', 'gRPC'] as const) {
  compare(
    `under 100 ${transport} calls a second, each call that has begun is answered, soon`,
    async (variant) => {
      const port = await freePort();
      const app = await startServer(variant, { rpc: { transport, port }, delay: 500 });
      const call = stockClient(transport, port);
      const answered = new Set<string>();
      const calls: Promise<unknown>[] = [];
      const send = (id = `c${calls.length}`) =>
        calls.push(firstValueFrom(call({ id, ms: 100 })).then(() => answered.add(id), String));
      const timer = setInterval(send, 10);
      afterTest(() => clearInterval(timer));
      await app.hasStarted(30);
      const end = await app.terminate();
      clearInterval(timer);
      await Promise.all(calls);
      const unanswered = app.ids('started').filter((id) => !answered.has(id));
      say(`${transport} under load`, variant, { unanswered: unanswered.length, tookMs: end.tookMs });
      return { ...end, unanswered, isSoon: end.tookMs < 5000 };
    },
    { unanswered: [], isSoon: true },
    ({ unanswered }) => expect(unanswered).not.toEqual([]),
  );
}

test('a drain with 10,000 idle event streams uses next to no CPU', async () => {
  const app = await startServer(OURS[0], { timeout: 60_000 });
  const subscribe = async () => {
    const socket = connect(app.port, '127.0.0.1').on('error', () => {});
    afterTest(() => socket.destroy());
    socket.write('GET /events HTTP/1.1\r\nHost: app\r\n\r\n');
    await once(socket, 'data');
  };
  for (let batch = 0; batch < 50; batch++) await Promise.all(Array.from({ length: 200 }, subscribe));
  await fetch(`http://127.0.0.1:${app.port}/cpu`);
  void app.stop();
  await app.printed(/Waiting for: .*event stream \(10000\)/);

  const samples = () =>
    Array.from(
      app
        .output()
        .split('Waiting for')[1]
        .matchAll(/cpu (\d+)\n/g),
      ([, us]) => Number(us),
    );
  await eventually(() => expect(samples().length).toBeGreaterThan(5), 30_000);
  // The least of five seconds, since the garbage collector may use one.
  const [first, ...rest] = samples();
  const percent = Math.min(...rest.map((us, index) => us - (rest[index - 1] ?? first))) / 10_000;
  say('10,000 event streams', OURS[0], { percentOfACore: percent });
  expect(percent).toBeLessThan(2);
});
