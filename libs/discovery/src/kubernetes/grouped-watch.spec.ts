import { beforeEach, describe, expect, jest, test } from '@jest/globals';
import fc from 'fast-check';
import type { Update } from 'nest-cloud-kubernetes/kubernetes/internal';
import { useFakeClock } from '../../../../test/support/clock.js';
import { GroupedWatch } from './grouped-watch.js';

interface Item {
  readonly resourceVersion: string;
  readonly group: string;
}

const MINUTE = 60_000;
const FORBIDDEN = { code: 'KUBERNETES_FORBIDDEN', message: 'forbidden' };
const UNREACHABLE = { code: 'KUBERNETES_UNREACHABLE', message: 'unreachable' };

/** A mirror of one group, or of all, that hears from the server when the test says so. */
class FakeMirror {
  items: Item[] = [];
  settled = false;
  synced = false;
  error: object | undefined;

  constructor(
    readonly key: string | undefined,
    private readonly onChange: (updates: Update<Item>[]) => void,
    readonly close: () => void,
  ) {}

  sync(all: Item[]) {
    const [old, items] = [this.items, all.filter(({ group }) => (this.key ?? group) === group)];
    Object.assign(this, { items, settled: true, synced: true, error: undefined });
    this.onChange([
      ...old.filter((item) => !items.includes(item)).map((before) => ({ before, after: undefined })),
      ...items.filter((item) => !old.includes(item)).map((after) => ({ before: undefined, after })),
    ]);
  }

  fail(error: object) {
    Object.assign(this, { settled: true, error });
    this.onChange([]);
  }
}

function start({ canWiden = true } = {}) {
  const open = new Set<FakeMirror>();
  const watch = new GroupedWatch<Item>({
    keyOf: canWiden ? ({ group }) => group : undefined,
    open(key, onChange): any {
      const mirror: FakeMirror = new FakeMirror(key, onChange, () => open.delete(mirror));
      open.add(mirror);
      return mirror;
    },
  });
  const follow = (key: string) => {
    const listener = { changed: jest.fn() };
    watch.follow(key, listener);
    return { ...listener, stop: () => watch.unfollow(key, listener) };
  };
  return {
    watch,
    open,
    follow,
    followMany: (count: number) => Array.from({ length: count }, (_, i) => follow(`many-${i}`)),
    /** The open watches, with `*` for the wide one. */
    watched: async () => (await Promise.resolve(), [...open].map(({ key }) => key ?? '*').sort()),
    mirror: (key?: string) => [...open].find((mirror) => mirror.key === key)!,
    itemsOf: (key: string) => [...watch.view(key).items],
  };
}

const item = (group: string, resourceVersion = '1'): Item => ({ group, resourceVersion });
const [A, B] = [item('a'), item('b')];

beforeEach(useFakeClock);

test('a group has one narrow watch, from its first listener to its last', async () => {
  const { watch, follow, watched, mirror, itemsOf } = start();
  const [first, second, other] = ['a', 'a', 'b'].map(follow);
  expect([await watched(), watch.view('a').settled]).toEqual([['a', 'b'], false]);
  mirror('a').sync([A, B]);
  expect([itemsOf('a'), ...[first, second, other].map(({ changed }) => changed.mock.calls.length)]).toEqual([
    [A],
    1,
    1,
    0,
  ]);
  first.stop();
  expect(await watched()).toEqual(['a', 'b']);
  second.stop();
  expect(await watched()).toEqual(['b']);
});

test.each([
  [220, true, 220],
  [221, true, 1],
  [221, false, 221],
])('a burst of %i groups (may widen: %s) opens %i watches', async (count, canWiden, watches) => {
  const { followMany, watched } = start({ canWiden });
  followMany(count);
  expect(await watched()).toHaveLength(watches);
});

test('groups that come and go count for a minute', async () => {
  const { watch, followMany, watched } = start();
  const churn = () => followMany(200).forEach(({ stop }) => stop());
  churn();
  expect([await watched(), watch.hasRoomToSpare]).toEqual([[], false]);
  jest.advanceTimersByTime(MINUTE);
  expect(watch.hasRoomToSpare).toBe(true);
  churn();
  expect(await watched()).toEqual([]);
  churn();
  expect(await watched()).toEqual(['*']);
});

describe('the wide watch', () => {
  /** It has taken over from the narrow watches of `a` and `b`. */
  async function widened() {
    const started = start();
    const listeners = ['a', 'b'].map(started.follow);
    const all = started.watch.viewAll();
    started.mirror().sync([A, B]);
    await all;
    return { ...started, listeners };
  }

  test('replaces a narrow one only once it has its list', async () => {
    const { watch, follow, watched, mirror, itemsOf } = start();
    follow('a');
    await watched();
    mirror('a').sync([A]);
    const all = watch.viewAll();
    expect([await watched(), itemsOf('a')]).toEqual([['*', 'a'], [A]]);
    mirror().sync([A, B]);
    expect([await watched(), itemsOf('a'), [...(await all).items]]).toEqual([['*'], [A], [A, B]]);
  });

  test('tells a group of its own changes, and all groups of a failure', async () => {
    const { watch, mirror, listeners } = await widened();
    const told = () => listeners.map(({ changed }) => changed.mock.calls.length);
    jest.clearAllMocks();
    mirror().sync([item('a', '2'), B]);
    expect(told()).toEqual([1, 0]);
    mirror().fail(UNREACHABLE);
    expect([told(), watch.view('b')]).toEqual([
      [2, 1],
      { items: [B], settled: true, synced: true, error: UNREACHABLE },
    ]);
  });

  test('gives way ten minutes after the last listing, once every narrow one has its list', async () => {
    const { watched, mirror, itemsOf } = await widened();
    jest.advanceTimersByTime(10 * MINUTE);
    expect(await watched()).toEqual(['*']);
    jest.advanceTimersByTime(MINUTE);
    mirror('a').sync([A, B]);
    expect([await watched(), itemsOf('b')]).toEqual([['*', 'a', 'b'], [B]]);
    mirror('b').sync([A, B]);
    expect(await watched()).toEqual(['a', 'b']);
  });

  test('stays through an outage, since only it has the last good state', async () => {
    const { watched, mirror } = await widened();
    mirror().fail(UNREACHABLE);
    jest.advanceTimersByTime(60 * MINUTE);
    expect(await watched()).toEqual(['*']);
  });

  test('stays until the groups are half of what brought it on', async () => {
    const { followMany, watched, mirror } = start();
    const listeners = followMany(221);
    await watched();
    mirror().sync([]);
    for (const { stop } of listeners.splice(111)) stop();
    jest.advanceTimersByTime(60 * MINUTE);
    expect(await watched()).toEqual(['*']);
    listeners[0].stop();
    jest.advanceTimersByTime(MINUTE);
    expect(await watched()).toHaveLength(1 + 110);
  });

  test("when refused, is not a new group's answer", async () => {
    const { watch, follow, mirror, itemsOf } = start();
    const all = watch.viewAll();
    mirror().fail(FORBIDDEN);
    expect((await all).error).toBe(FORBIDDEN);
    follow('a');
    expect(watch.view('a')).toMatchObject({ settled: false, error: undefined });
    mirror('a').sync([A]);
    expect(itemsOf('a')).toEqual([A]);
  });
});

test('closing ends every watch, the timer and a listing that waits', async () => {
  const { watch, follow, watched } = start();
  follow('a');
  await watched();
  const all = watch.viewAll();
  watch.close();
  follow('b');
  expect([(await all).synced, await watched(), jest.getTimerCount()]).toEqual([false, [], 0]);
});

test('in any order of events, a group never loses its list, and its listener ends up told of the truth', async () => {
  const action = fc.constantFrom(
    'follow',
    'unfollow',
    'edit',
    'sync',
    'sync',
    'fail',
    'refuse',
    'list',
    'burst',
    'wait',
  );
  const steps = fc.array(fc.tuple(action, fc.constantFrom('a', 'b', 'c'), fc.nat(12)), { maxLength: 60, size: 'max' });
  const holds = fc.asyncProperty(steps, async (steps) => {
    const { watch, open, followMany, watched, itemsOf } = start();
    const followed = new Map<string, { seen: Item[]; hadList: boolean; changed(): void }>();
    let server: Item[] = [];
    for (const [index, [action, key, n]] of steps.entries()) {
      const mirror = [...open][n % open.size];
      if (action === 'follow' && !followed.has(key)) {
        const listener = { seen: itemsOf(key), hadList: false, changed: () => void (listener.seen = itemsOf(key)) };
        followed.set(key, listener);
        watch.follow(key, listener);
      }
      if (action === 'unfollow' && followed.has(key)) {
        watch.unfollow(key, followed.get(key)!);
        followed.delete(key);
      }
      if (action === 'edit') server = [...server.filter((_, i) => i !== n % 4), item(key, `${index}`)];
      if (action === 'sync') mirror?.sync(server);
      if (action === 'fail' || action === 'refuse') mirror?.fail(action === 'fail' ? UNREACHABLE : FORBIDDEN);
      if (action === 'list') void watch.viewAll();
      if (action === 'burst' && n < 3) for (const { stop } of followMany(221)) stop();
      if (action === 'wait') jest.advanceTimersByTime(n * MINUTE);
      const keys = await watched();
      expect(new Set(keys).size).toBe(keys.length);
      for (const [key, listener] of followed) {
        if (listener.hadList) expect(watch.view(key).synced).toBe(true);
        listener.hadList = watch.view(key).synced;
      }
    }
    for (const mirror of open) mirror.sync(server);
    for (const [key, { seen }] of followed) expect(seen).toEqual(server.filter(({ group }) => group === key));
    watch.close();
    expect([await watched(), jest.getTimerCount()]).toEqual([[], 0]);
  });
  await fc.assert(holds, { seed: 4, numRuns: 150 });
});
