import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, test } from '@jest/globals';
import { afterTest, folderWith } from '../support/app.js';
import { eventually } from '../support/eventually.js';
import { startNode } from '../support/process.js';

const FIXTURES = join(import.meta.dirname, '../../dist/test/e2e/fixtures');
const SLOW_BOOT_MS = 120_000;

async function start(env: Record<string, string>, program = 'draining-app') {
  const app = startNode([join(FIXTURES, `${program}.js`)], { env, cwd: folderWith() });
  afterTest(() => app.stop('SIGKILL'));
  const port = Number(await app.printed(/listening on (\d+)\./));
  const get = (path: string) => fetch(`http://127.0.0.1:${port}${path}`);
  const events = () => Array.from(app.output().matchAll(/event: (.*)/g), ([, event]) => event);
  return { ...app, port, get, events, signal: (signal: NodeJS.Signals) => void app.stop(signal) };
}

describe('SIGTERM', () => {
  test.each([
    ['express', 'before'],
    ['express', 'never'],
    ['fastify', 'after'],
  ])(
    'drains an app on %s that calls enableShutdownHooks() %s, and exits with 0',
    async (ADAPTER, SHUTDOWN_HOOKS) => {
      const app = await start({
        ADAPTER,
        SHUTDOWN_HOOKS,
        NEST_LIFECYCLE_DRAINDELAY: '2s',
        NEST_LIFECYCLE_TIMEOUTPERSHUTDOWNPHASE: '2s',
      });
      const stream = (await app.get('/events')).text();
      const slow = app.get('/slow');
      await app.printed(/slow request began/);
      expect((await app.get('/rows')).headers.get('connection')).toBe('keep-alive');

      app.signal('SIGTERM');
      await app.printed(/Shutting down/);
      app.signal('SIGTERM');
      const answers = await Promise.all(['/health/readiness', '/health/liveness', '/rows'].map(app.get));
      expect(answers.map(({ status, headers }) => `${status} ${headers.get('connection')}`)).toEqual([
        '503 close',
        '200 close',
        '200 close',
      ]);

      await eventually(() => expect(app.get('/rows')).rejects.toMatchObject({ cause: { code: 'ECONNREFUSED' } }));
      app.signal('SIGWINCH');
      expect(await (await slow).text()).toBe('rows');
      expect(await stream).not.toContain('closed');
      expect(await app.exitCode).toBe(0);
      expect(app.events()).toEqual(['slow request began', 'destroyed', 'shut down by SIGTERM']);
    },
    SLOW_BOOT_MS,
  );

  test(
    'in a pod the delay is 5 s, and a second Ctrl-C cuts it short',
    async () => {
      // Port 1 on loopback refuses: the app needs no API server.
      const app = await start({ KUBERNETES_SERVICE_HOST: '127.0.0.1', KUBERNETES_SERVICE_PORT: '1', KUBECONFIG: '' });
      app.signal('SIGINT');
      await app.printed(/serving for 5000 ms more, then waiting up to 20000 ms/);
      await delay(700);
      expect(await app.stop('SIGINT')).toBe(130);
    },
    SLOW_BOOT_MS,
  );

  test(
    'a hook that hangs ends the process with 1',
    async () => {
      const app = await start({ ON_DESTROY: 'hang', NEST_LIFECYCLE_TIMEOUTPERSHUTDOWNPHASE: '0' });
      expect(await app.stop()).toBe(1);
      expect(app.output()).toContain('shutdown hooks had not ended after 5000 ms');
    },
    SLOW_BOOT_MS,
  );
});

test.each([
  ['before', null],
  ['before, with process.exit', 0],
])(
  "other signals stay Nest's, with its options: enableShutdownHooks() %s",
  async (SHUTDOWN_HOOKS, exitCode) => {
    const app = await start({ SHUTDOWN_HOOKS });
    expect(await app.stop('SIGHUP')).toBe(exitCode);
    expect(app.events()).toEqual(['destroyed', 'shut down by SIGHUP']);
  },
  SLOW_BOOT_MS,
);

test.each(['express', 'fastify'])(
  '@nestjs/throttler limits every route on %s but the probes',
  async (ADAPTER) => {
    const app = await start({ ADAPTER, THROTTLE_LIMIT: '1' });
    const twice = async (path: string) => [(await app.get(path)).status, (await app.get(path)).status];
    expect([await twice('/rows'), await twice('/info'), await twice('/health/readiness')]).toEqual([
      [200, 429],
      [200, 429],
      [200, 200],
    ]);
  },
  SLOW_BOOT_MS,
);

test(
  'a Job loads no optional peer, and exits by itself while a probe keeps its connection open',
  async () => {
    const job = await start({}, 'health-job');
    expect(job.output()).toContain('files of optional peers: 0,');
    expect((await job.get('/health/readiness')).status).toBe(200);
    const idle = connect(job.port, '127.0.0.1').on('error', () => {});
    afterTest(() => idle.destroy());
    await once(idle, 'connect');
    expect(await job.stop('SIGWINCH')).toBe(0);
  },
  SLOW_BOOT_MS,
);
