import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { RunningWork } from 'nest-cloud-kubernetes/runtime/internal';
import { Subject } from 'rxjs';

type Ending = 'resolves' | 'rejects' | 'completes' | 'fails' | 'is unsubscribed';

/** Starts a piece of work as a handler would return it, and gives the way to end it. */
async function start(work: RunningWork, name: string, ending: Ending): Promise<() => void> {
  if (ending === 'resolves' || ending === 'rejects') {
    let end!: () => void;
    work
      .follow(name, new Promise<void>((resolve, reject) => (end = ending === 'resolves' ? resolve : reject)))
      .catch(() => {});
    return end;
  }
  const stream = new Subject();
  const subscription = (await work.follow(name, Promise.resolve(stream))).subscribe({ error: () => {} });
  return {
    completes: () => stream.complete(),
    fails: () => stream.error(0),
    'is unsubscribed': () => subscription.unsubscribe(),
  }[ending];
}

test('it is idle exactly when all that began has ended, however it ended and in any order', async () => {
  const piece = fc.record({
    name: fc.constantFrom('a', 'b', 'c'),
    ending: fc.constantFrom<Ending>('resolves', 'rejects', 'completes', 'fails', 'is unsubscribed'),
    rank: fc.nat(),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(piece, { minLength: 1, maxLength: 8 }), async (pieces) => {
      const work = new RunningWork();
      const running = await Promise.all(
        pieces.map(async (each) => ({ ...each, end: await start(work, each.name, each.ending) })),
      );
      let isIdle = false;
      const idle = work.idle().then(() => (isIdle = true));
      for (const { name, end } of running.sort((a, b) => a.rank - b.rank)) {
        for (let turn = 0; turn < 3; turn++) await nextTurn();
        expect([isIdle, work.describe()]).toEqual([false, expect.stringContaining(name)]);
        end();
      }
      await idle;
      expect(work.describe()).toBe('');
    }),
    { seed: 12, numRuns: 100 },
  );
});
