import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, jest, test } from '@jest/globals';
import { ConfigModule, ConfigService } from '@nestjs/config';
import { defineConfig, refreshable, withEnvironment } from 'nest-cloud-kubernetes/config';
import { enableGracefulShutdown } from 'nest-cloud-kubernetes/health';
import { z } from 'zod';
import { startApi } from '../../../test/support/api.js';
import { afterTest, folderWith, moduleOf } from '../../../test/support/app.js';
import { elapse, useFastClock } from '../../../test/support/clock.js';
import { eventually } from '../../../test/support/eventually.js';
import { configure } from './support.js';

const Server = defineConfig('web', z.object({ port: z.number(), debug: z.boolean().default(false) }));
const Db = defineConfig('db', z.object({ user: z.string().default('none'), password: z.string().default('none') }));

async function running(options: Parameters<typeof configure>[1] = {}, rest?: Parameters<typeof configure>[2]) {
  const api = await startApi();
  const edit = (data: Record<string, string>) => api.setConfigMap('app', { 'web.port': '8080', ...data });
  edit({});
  api.setSecret('db', {});
  const app = await configure(api, { name: 'app', secrets: ['db'], schemas: [Server, Db], ...options }, rest);
  return { api, edit, ...app, server: app.app.get(Server.token), db: app.app.get(Db.token) };
}

function catchSignals() {
  const kill = jest.spyOn(process, 'kill').mockReturnValue(true);
  afterTest(() => kill.mockRestore());
  return kill;
}

describe('reload', () => {
  beforeEach(useFastClock);

  test('edits close together make one swap, in which every value changes before anyone hears', async () => {
    const { api, edit, db, server, changes, environment } = await running({ reload: { debounce: 600 } });
    const heard: unknown[] = [];
    server.changes.subscribe(() => heard.push({ ...db.value, text: environment.get('db.password') }));
    edit({ 'db.user': 'ada', 'web.debug': 'on' });
    await elapse(50);
    api.setSecret('db', { 'db.password': 'pw' });
    await eventually(() => expect(changes).toEqual([['db.password', 'db.user', 'web.debug']]));
    expect(heard).toEqual([{ user: 'ada', password: 'pw', text: 'pw' }]);
  });

  test('an edit that changes no value does nothing; a deleted key goes away', async () => {
    const { api, edit, changes, server, db, environment } = await running();
    const untouched = db.value;
    api.setConfigMap('app', { 'application.yaml': '# the same\nweb: {port: 8080}' }, { annotations: { a: 'b' } });
    api.faults.expire({ as: 'event' });
    await elapse(700);
    edit({ 'web.debug': 'true', link: 'to ${web.debug:nowhere}' });
    await eventually(() => expect(server.value.debug).toBe(true));
    edit({ link: 'to ${web.debug:nowhere}' });
    await eventually(() =>
      expect(changes).toEqual([
        ['link', 'web.debug'],
        ['link', 'web.debug'],
      ]),
    );
    expect([server.value.debug, environment.get('web.debug'), environment.status.reloads]).toEqual([
      false,
      undefined,
      2,
    ]);
    expect(db.value).toBe(untouched);
  });

  test.each<[string, (app: any) => unknown]>([
    ['web.port (ConfigMap default/app): must be a number', ({ edit }) => edit({ 'web.port': 'abc', 'db.user': 'new' })],
    ['(application.yaml), line 1', ({ edit }) => edit({ 'application.yaml': 'a: [', 'db.user': 'new' })],
    ['There is no ConfigMap default/app', ({ api }) => api.delete('ConfigMap', 'app')],
    ['refers to "typo"', ({ edit }) => edit({ 'db.password': '${typo}', 'db.user': 'new' })],
  ])('a bad edit is refused whole, and the next good one applies: %s', async (reason, harm) => {
    const app = await running();
    harm(app);
    await app.refusal(reason);
    expect([app.server.value.port, app.db.value.user, app.server.stale, app.changes]).toEqual([8080, 'none', true, []]);
    expect(app.logs.filter((line) => line.startsWith('ERROR'))).toEqual([expect.stringContaining(reason)]);
    await expect(app.environment.refresh()).rejects.toThrow(reason);
    app.edit({ 'web.port': '9090' });
    await eventually(() =>
      expect([app.server.value.port, app.environment.status]).toEqual([
        9090,
        expect.objectContaining({ stale: false, refusals: 1 }),
      ]),
    );
  });

  test.each(['event', 'polling'] as const)('by %s, an outage keeps the values and marks them stale', async (mode) => {
    const { api, edit, server, app } = await running({ timeout: 1000, reload: { mode, period: 50 } });
    await api.stop();
    await eventually(() => expect([server.stale, server.value.port]).toEqual([true, 8080]));
    edit({ 'web.port': '2' });
    await api.resume();
    await eventually(() => expect([server.stale, server.value.port]).toEqual([false, 2]));
    expect(api.requests.some(({ verb }) => verb === 'watch')).toBe(mode === 'event');
    await app.close();
    await eventually(() => expect(api.openConnections).toBe(0));
  });

  test('switched off, nothing is watched, and refresh still works', async () => {
    const { api, edit, environment } = await running({ reload: false });
    edit({ 'web.port': '2' });
    expect(await environment.refresh()).toEqual(['web.port']);
    expect(api.requests.filter(({ verb }) => verb !== 'list')).toEqual([]);
  });

  test('an edit that a failed refresh has read is not lost with the watch that it replaced', async () => {
    const { api, edit, environment, server } = await running();
    await eventually(() => expect(api.requests.filter(({ verb }) => verb === 'watch')).toHaveLength(4));
    api.faults.silenceWatches();
    edit({ 'web.port': '2' });
    api.faults.failNext({ status: 403, times: Infinity, match: ({ resource }) => resource === 'secrets' });
    await expect(environment.refresh()).rejects.toThrow('Cannot read the Secret');
    await eventually(() => expect(server.value.port).toBe(2));
  });

  test('an optional source and a variant count from the moment they appear', async () => {
    const { api, values } = await running({ sources: [{ name: 'extra', optional: true }] });
    api.setConfigMap('extra', { a: '1' });
    api.setConfigMap('app-default', { b: '2' });
    await eventually(() => expect(values()).toMatchObject({ a: '1', b: '2' }));
  });

  test('the shutdown strategy stops the app for a good edit, and not for a bad one', async () => {
    const kill = catchSignals();
    const { app, edit, refusal, server } = await running({ reload: { strategy: 'shutdown', maxWaitForRestart: 50 } });
    enableGracefulShutdown(app);
    edit({ 'web.port': 'abc' });
    await refusal('web.port');
    await elapse(100);
    expect(kill).not.toHaveBeenCalled();
    edit({ 'web.port': '2' });
    await eventually(() => expect(kill.mock.calls).toEqual([[process.pid, 'SIGTERM']]));
    expect(server.value.port).toBe(8080);
  });

  test.each(['event', 'polling'] as const)(
    'under the shutdown strategy by %s, refresh() swaps the values and the app still stops',
    async (mode) => {
      const kill = catchSignals();
      const { app, edit, environment, server } = await running({
        reload: { strategy: 'shutdown', mode, period: '1h', debounce: 500, maxWaitForRestart: 50 },
      });
      enableGracefulShutdown(app);
      edit({ 'web.port': '2' });
      expect([await environment.refresh(), server.value.port]).toEqual([['web.port'], 2]);
      await eventually(() => expect(kill.mock.calls).toEqual([[process.pid, 'SIGTERM']]));
    },
  );

  test('without enableGracefulShutdown that strategy reloads in place, whoever else listens to SIGTERM', async () => {
    const kill = catchSignals();
    const library = () => {};
    process.on('SIGTERM', library);
    afterTest(() => process.off('SIGTERM', library));
    const { edit, logs, server } = await running({ reload: { strategy: 'shutdown', maxWaitForRestart: 50 } });
    edit({ 'web.port': '2' });
    await eventually(() => expect(server.value.port).toBe(2));
    expect(logs.filter((line) => line.startsWith('ERROR'))).toEqual([
      expect.stringContaining('The reload strategy "shutdown" needs enableGracefulShutdown(app). Reloading in place'),
    ]);
    expect(kill).not.toHaveBeenCalled();
  });
});

describe('files', () => {
  test("a mount follows the kubelet's swaps", async () => {
    const mount = folderWith();
    const publish = (version: number) => {
      mkdirSync(join(mount, `..${version}`));
      writeFileSync(join(mount, `..${version}`, 'application.yaml'), `x: ${version}`);
      symlinkSync(`..${version}`, join(mount, '..data_tmp'));
      renameSync(join(mount, '..data_tmp'), join(mount, '..data'));
      rmSync(join(mount, `..${version - 1}`), { recursive: true, force: true });
    };
    publish(0);
    symlinkSync('..data/application.yaml', join(mount, 'application.yaml'));
    const { values, changes } = await configure(undefined, {
      paths: [mount, { path: join(mount, 'application.yaml'), prefix: 'file' }],
    });
    for (const version of [1, 2, 3]) {
      publish(version);
      await eventually(() => expect(values()).toEqual({ x: `${version}`, 'file.x': `${version}` }));
    }
    expect(changes).toHaveLength(3);
  });

  test('local files are reloaded, also in a folder that is made later', async () => {
    const { folder, values } = await configure(undefined, {}, { files: { 'application.yaml': 'x: 1' } });
    writeFileSync(join(folder, 'application.yaml'), 'x: 2');
    await eventually(() => expect(values()).toEqual({ x: '2' }));
    mkdirSync(join(folder, 'config'));
    writeFileSync(join(folder, 'config/application-default.properties'), 'x=3');
    await eventually(() => expect(values()).toEqual({ x: '3' }));
  });

  test('polling finds a mount that no watch could see, and a folder that links to itself is refused', async () => {
    const path = join(folderWith(), 'later');
    const { values, refusal } = await configure(undefined, {
      paths: [{ path, optional: true }],
      reload: { period: 50 },
    });
    mkdirSync(path);
    writeFileSync(join(path, 'x'), '1');
    await eventually(() => expect(values()).toEqual({ x: '1' }));
    symlinkSync('.', join(path, 'loop'));
    await refusal('holds more than');
  });
});

test('a refreshable provider is rebuilt, closes the old one once replaced, and survives a failed build', async () => {
  useFastClock();
  const events: string[] = [];
  const pool = refreshable({
    provide: 'pool',
    config: Db,
    useFactory: async ({ user }) => (
      events.push(`build ${user}`),
      user === 'bad' ? Promise.reject(new Error('refused')) : { user }
    ),
    close: ({ user }) => events.push(`close ${user}`),
  });
  const { app, edit, logs } = await running({}, { providers: [pool] });
  const live = app.get('pool');
  edit({ 'db.user': 'bad' });
  await eventually(() => expect(logs).toContainEqual(expect.stringContaining('Could not rebuild pool')));
  expect([live.value, live.stale]).toEqual([{ user: 'none' }, true]);
  edit({ 'db.user': 'ada' });
  await eventually(() => expect([live.value, live.stale]).toEqual([{ user: 'ada' }, false]));
  await app.close();
  expect([...new Set(events)]).toEqual(['build none', 'build bad', 'build ada', 'close none', 'close ada']);
});

test("@nestjs/config's service reads the live values, in its own types, and process.env gets no Secret", async () => {
  useFastClock();
  const load = [() => ({ web: { port: 1, host: 'own' }, own: 'kept' })];
  const early = moduleOf({
    imports: [ConfigModule],
    providers: [{ provide: 'port', inject: [ConfigService], useFactory: (config) => config.get('web.port') }],
  });
  const { app, api, edit } = await running(
    {},
    {
      imports: [early, withEnvironment(ConfigModule.forRoot({ isGlobal: true, ignoreEnvFile: true, load }))],
      env: { PLAIN: 'variable' },
    },
  );
  const config = app.get(ConfigService);
  expect([app.get('port'), config.get('own'), config.get('PLAIN'), config.get('absent', 'fallback')]).toEqual([
    8080,
    'kept',
    'variable',
    'fallback',
  ]);
  edit({ 'web.port': '2' });
  api.setSecret('db', { 'db.password': 'pw' });
  await eventually(() =>
    expect([config.get('web'), config.getOrThrow('db.password')]).toEqual([{ port: 2, host: 'own' }, 'pw']),
  );
  expect(Object.values(process.env)).not.toContain('pw');
});

test('a build that hangs holds up neither the next edit nor the shutdown, and is closed if it ever ends', async () => {
  useFastClock();
  const hanging: (() => void)[] = [];
  const closed: string[] = [];
  const pool = refreshable({
    provide: 'pool',
    config: Db,
    useFactory: ({ user }) =>
      user.startsWith('slow') ? new Promise<string>((resolve) => hanging.push(() => resolve(user))) : user,
    close: (user) => closed.push(user),
  });
  const { app, edit } = await running({}, { providers: [pool] });
  const live = app.get('pool');
  edit({ 'db.user': 'slow' });
  await eventually(() => expect(hanging).toHaveLength(1));
  edit({ 'db.user': 'ada' });
  await eventually(() => expect(live.stale && hanging).toHaveLength(1));
  jest.advanceTimersByTime(10_000);
  await eventually(() => expect(live.value).toBe('ada'));
  edit({ 'db.user': 'slower' });
  await eventually(() => expect(hanging).toHaveLength(2));
  await app.close();
  for (const end of hanging) end();
  await eventually(() => expect(closed).toEqual(['none', 'ada', 'slow', 'slower']));
  expect(live.value).toBe('ada');
});

test('ConfigService takes a name in capitals to the letter, and keeps a value that a longer variable starts like', async () => {
  const { app } = await configure(
    undefined,
    {},
    {
      imports: [withEnvironment(ConfigModule.forRoot({ isGlobal: true, ignoreEnvFile: true }))],
      env: { HOME: '/home/app', DB_URL_FILE: '/url' },
      files: { 'application.yaml': 'home.title: Welcome\ndb.url: here\nAPI_KEY: key' },
    },
  );
  expect(['HOME', 'db.url', 'API_KEY'].map((key) => app.get(ConfigService).get(key))).toEqual([
    '/home/app',
    'here',
    'key',
  ]);
});

test('APPLICATION_JSON lies over what ConfigService has loaded', async () => {
  const load = [() => ({ web: { port: 1 } })];
  const imports = [withEnvironment(ConfigModule.forRoot({ isGlobal: true, ignoreEnvFile: true, load }))];
  const { app } = await configure(undefined, {}, { imports, env: { NEST_APPLICATION_JSON: '{"web": {"port": 2}}' } });
  expect(['web', 'web.port'].map((key) => app.get(ConfigService).get(key))).toEqual([{ port: 2 }, 2]);
});

test('an empty map under a prefix hides nothing of a lower source', async () => {
  const api = await startApi();
  api.setConfigMap('app', { 'application.yaml': 'labels: {}' });
  const files = { 'application.yaml': 'shop.labels.team: a' };
  const { environment } = await configure(api, { sources: [{ name: 'app', prefix: 'shop' }] }, { files });
  expect(environment.get('shop', z.unknown())).toEqual({ labels: { team: 'a' } });
});

test('a refresh after the app has closed fails at once', async () => {
  const { app, environment } = await running({ timeout: '1s' });
  await app.close();
  await expect(environment.refresh()).rejects.toMatchObject({ code: 'CLOSED' });
});
