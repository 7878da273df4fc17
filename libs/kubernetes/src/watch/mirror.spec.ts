import { on, EventEmitter } from 'node:events';
import { beforeEach, expect, jest, test } from '@jest/globals';
import fc from 'fast-check';
import { settle, useFakeClock } from '../../../../test/support/clock.js';
import type { ApiCall } from '../api/api-client.js';
import { KubernetesApiError } from '../api/api-error.js';
import { READ, SERVICES } from '../api/resources.js';
import { Mirror, type MirrorOptions, type Update } from './mirror.js';

interface Item {
  readonly resourceVersion: string;
  readonly name: string;
}

const PATIENCE_MS = 10_000;
const LONGEST_BACKOFF_MS = 6000;
const refusal = (code: number) => new KubernetesApiError({ code }, 'list', { resource: SERVICES, verbs: READ });

/** An API server with pages of two objects and no history: a watch that has missed an event gets a 410. */
class FakeApi {
  readonly objects = new Map<string, any>();
  /** Makes a list's page fail or hang. */
  beforePage: (page: number) => unknown = () => {};
  readonly #watches = new EventEmitter();
  #version = 1;

  async text({ query }: ApiCall) {
    const page = Number(query?.continue ?? 0);
    await this.beforePage(page);
    const items = [...this.objects.values()];
    const next = items.length > 2 * page + 2 ? `${page + 1}` : undefined;
    const metadata = { resourceVersion: `${this.#version}`, continue: next };
    return JSON.stringify({ metadata, items: items.slice(2 * page, 2 * page + 2) });
  }

  async *stream({ query, signal }: ApiCall) {
    if (query?.resourceVersion !== `${this.#version}`) throw refusal(410);
    const lines = on(this.#watches, 'line', { signal });
    yield '';
    for await (const [line] of lines) yield line;
  }

  put(name: string, { namespace = 'shop', isMalformed = false } = {}) {
    const object = { metadata: { name, namespace, resourceVersion: `${++this.#version}` }, isMalformed };
    this.objects.set(`${namespace}/${name}`, object);
    this.#send('MODIFIED', object);
  }

  remove(name: string) {
    this.objects.delete(`shop/${name}`);
    this.#send('DELETED', { metadata: { name, namespace: 'shop', resourceVersion: `${++this.#version}` } });
  }

  breakWatch(code: number) {
    if (this.#watches.listenerCount('error') > 0) this.#watches.emit('error', refusal(code));
  }

  #send(type: string, object: object) {
    this.#watches.emit('line', `${JSON.stringify({ type, object })}\n`);
  }
}

/** Moves the clock, and lets a list run to its end, which takes a turn of the event loop for each page. */
async function pass(ms = 0) {
  jest.advanceTimersByTime(ms);
  for (let turn = 0; turn < 5; turn++) await settle();
}

async function start(prepare: (api: FakeApi) => void = () => {}, options: Partial<MirrorOptions<any, Item>> = {}) {
  const api = new FakeApi();
  prepare(api);
  const changes: string[][] = [];
  const log = { log: jest.fn(), warn: jest.fn(), error: jest.fn() };
  const describe = ({ before, after }: Update<Item>) =>
    after ? `${before ? '~' : '+'}${after.name}` : `-${before?.name}`;
  const mirror = new Mirror<any, Item>(
    api as any,
    {
      resource: SERVICES,
      namespace: 'shop',
      patienceMs: PATIENCE_MS,
      project({ metadata, isMalformed }) {
        if (isMalformed) throw new Error('no ports');
        return metadata;
      },
      onChange: (updates) => changes.push(updates.map(describe)),
      ...options,
    },
    log,
  );
  await pass();
  return { api, mirror, changes, log, names: () => [...mirror.items].map(({ name }) => name) };
}

const holding =
  (...names: string[]) =>
  (api: FakeApi) =>
    names.forEach((name) => api.put(name));
const failing = (code: number) => (api: FakeApi) => (api.beforePage = () => Promise.reject(refusal(code)));

beforeEach(useFakeClock);

test('a list in pages is one change, and each event another', async () => {
  const { api, mirror, changes, names } = await start(holding('a', 'b', 'c'));
  expect(mirror).toMatchObject({ synced: true, settled: true, error: undefined });
  api.put('a');
  api.remove('b');
  api.remove('unknown');
  await pass(500);
  expect([changes, names(), mirror.lastContact]).toEqual([[['+a', '+b', '+c'], ['~a'], ['-b']], ['a', 'c'], 500]);
});

test('a new list reports only what was missed, and keeps the items that have not changed', async () => {
  const { api, mirror, changes } = await start(holding('kept', 'edited', 'deleted'));
  const [kept] = mirror.items;
  api.breakWatch(410);
  await pass();
  api.put('edited');
  api.remove('deleted');
  api.put('new');
  await pass(LONGEST_BACKOFF_MS);
  expect(changes.slice(1)).toEqual([[], ['-deleted', '~edited', '+new']]);
  expect([...mirror.items][0]).toBe(kept);
});

test('a list that fails halfway changes nothing, and leaves nothing behind for the next', async () => {
  const { api, mirror, names } = await start(holding('a', 'b', 'c'));
  api.breakWatch(410);
  await pass();
  api.remove('a');
  api.put('d');
  api.beforePage = (page) => page > 0 && Promise.reject(refusal(500));
  await pass(LONGEST_BACKOFF_MS);
  expect([names(), mirror]).toMatchObject([
    ['a', 'b', 'c'],
    { synced: true, error: { status: 500 }, lastContact: 6000 },
  ]);
  api.remove('b');
  api.beforePage = () => {};
  await pass(LONGEST_BACKOFF_MS);
  expect([names(), mirror.error]).toEqual([['c', 'd'], undefined]);
});

test('a malformed version is logged, and the last good one stays', async () => {
  const { api, changes, log, names } = await start(holding('a'));
  for (const name of ['a', 'b']) api.put(name, { isMalformed: true });
  await pass();
  expect([changes, names()]).toEqual([[['+a']], ['a']]);
  expect(log.warn).toHaveBeenCalledWith('Skipped a malformed version of Service "shop/a": no ports');
});

test('across namespaces, objects of one name are kept apart', async () => {
  const twins = (api: FakeApi) => ['shop', 'ops'].forEach((namespace) => api.put('a', { namespace }));
  expect((await start(twins, { namespace: undefined })).names()).toEqual(['a', 'a']);
});

test.each([
  ['fails with 500', failing(500), 'KUBERNETES_API_ERROR'],
  ['hangs', (api: FakeApi) => (api.beforePage = () => new Promise(() => {})), 'KUBERNETES_UNREACHABLE'],
])('when the first list %s, the mirror settles as its patience ends', async (_, prepare, code) => {
  const { mirror } = await start(prepare);
  await pass(PATIENCE_MS - 1);
  expect(mirror.settled).toBe(false);
  await pass(1);
  expect(mirror).toMatchObject({ settled: true, synced: false, error: { code } });
});

test('a refusal settles it at once and is reported once, and it keeps trying', async () => {
  const { api, mirror, changes } = await start(failing(403));
  expect(mirror).toMatchObject({ settled: true, synced: false, error: { code: 'KUBERNETES_FORBIDDEN' } });
  await pass(PATIENCE_MS);
  expect(changes).toEqual([[]]);
  api.beforePage = () => {};
  await pass(LONGEST_BACKOFF_MS);
  expect(mirror).toMatchObject({ synced: true, error: undefined });
});

test.each([false, true])('a refusal is logged unless it is expected (%s)', async (expectsForbidden) => {
  const { log } = await start(failing(403), { expectsForbidden });
  expect(log.warn).toHaveBeenCalledTimes(expectsForbidden ? 0 : 1);
});

test('a listener that throws is logged, and the mirror goes on', async () => {
  const onChange = () => {
    throw new Error('boom');
  };
  const { api, log, names } = await start(holding('a'), { onChange });
  api.put('b');
  await pass();
  expect([names(), log.error.mock.calls.length]).toEqual([['a', 'b'], 2]);
});

test.each([
  ['watches', holding('a')],
  ['waits to try again', failing(500)],
])('closing while it %s ends the loop, and leaves no timer and no later change', async (_, prepare) => {
  const { api, mirror, changes } = await start(prepare);
  changes.length = 0;
  api.put('late');
  mirror.close();
  await mirror.ended;
  expect([changes, jest.getTimerCount()]).toEqual([[], 0]);
});

test('through any edits and faults, the updates add up to the items, and those end as on the server', async () => {
  const action = fc.constantFrom('put', 'put', 'remove', 'expire', 'break', 'fail a page', 'mend', 'wait');
  const steps = fc.array(fc.tuple(action, fc.nat(5)), { maxLength: 40, size: 'max' });
  const holds = fc.asyncProperty(steps, async (steps) => {
    const folded = new Set<Item>();
    const onChange = (updates: readonly Update<Item>[]) => {
      for (const { before, after } of updates) {
        if (before) expect(folded.delete(before)).toBe(true);
        if (after) folded.add(after);
      }
    };
    const { api, mirror, log } = await start(undefined, { onChange });
    for (const [action, n] of steps) {
      if (action === 'put' || action === 'remove') api[action](`${n}`);
      if (action === 'expire' || action === 'break') api.breakWatch(action === 'expire' ? 410 : 500);
      if (action === 'fail a page') api.beforePage = (page) => page === n % 3 && Promise.reject(refusal(500));
      if (action === 'mend') api.beforePage = () => {};
      await pass(action === 'wait' ? LONGEST_BACKOFF_MS : 0);
      expect([...mirror.items].filter((item) => folded.has(item))).toHaveLength(folded.size);
    }
    api.beforePage = () => {};
    for (let retry = 0; retry < 2; retry++) await pass(LONGEST_BACKOFF_MS);
    const onServer = new Set([...api.objects.values()].map(({ metadata }) => metadata));
    expect([folded, new Set(mirror.items), mirror.error, log.error.mock.calls]).toEqual([
      onServer,
      onServer,
      undefined,
      [],
    ]);
    mirror.close();
  });
  await fc.assert(holds, { seed: 5, numRuns: 60 });
});
