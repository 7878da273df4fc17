import { beforeEach, expect, jest, test } from '@jest/globals';
import fc from 'fast-check';
import { useFakeClock } from '../../../../test/support/clock.js';
import { type Deadline, DeadlineQueue } from './deadline-queue.js';

type Entry = Deadline & { calledAt: number[] };

/** An entry that is due at `dueAt`, and by default leaves the queue then. */
function enqueue(queue: DeadlineQueue<Entry>, dueAt: number, onDue = (entry: Entry) => queue.remove(entry)) {
  const entry: Entry = {
    dueAt: Infinity,
    slot: -1,
    calledAt: [],
    onDue: (now) => (entry.calledAt.push(now), onDue(entry)),
  };
  queue.add(entry);
  queue.set(entry, dueAt);
  return entry;
}

/** The fake clock takes a millisecond for the turn of the event loop that follows the timer. */
const at = (ms: number) => expect.closeTo(ms + 0.5, -0.1);

beforeEach(useFakeClock);

test('entries share one timer, and each is called when it is due', () => {
  const queue = new DeadlineQueue<Entry>();
  const entries = [300, 100, 200].map((dueAt) => enqueue(queue, dueAt));
  expect(jest.getTimerCount()).toBe(1);
  jest.advanceTimersByTime(1000);
  expect(entries.map(({ calledAt }) => calledAt)).toEqual([[at(300)], [at(100)], [at(200)]]);
  expect([queue.entries, jest.getTimerCount()]).toEqual([[], 0]);
});

test('an entry may ask to be called again', () => {
  const queue = new DeadlineQueue<Entry>();
  const { calledAt } = enqueue(queue, 100, (entry) =>
    entry.dueAt < 200 ? queue.set(entry, 200) : queue.remove(entry),
  );
  jest.advanceTimersByTime(1000);
  expect(calledAt).toEqual([at(100), at(200)]);
});

test('an entry that another removes in the same sweep is not called', () => {
  const queue = new DeadlineQueue<Entry>();
  const removeBoth = () => entries.forEach((entry) => queue.remove(entry));
  const entries = [enqueue(queue, 100, removeBoth), enqueue(queue, 100, removeBoth)];
  jest.advanceTimersByTime(1000);
  expect(entries.flatMap(({ calledAt }) => calledAt)).toHaveLength(1);
});

test('an answer that is read in the turn in which the timer fires is in time', () => {
  const queue = new DeadlineQueue<Entry>();
  const entry = enqueue(queue, 100);
  setTimeout(() => queue.remove(entry), 100);
  jest.advanceTimersByTime(1000);
  expect(entry.calledAt).toEqual([]);
});

test('entries that expire one after another are swept in batches, 5 ms apart', () => {
  const queue = new DeadlineQueue<Entry>();
  const entries = Array.from({ length: 100 }, (_, i) => enqueue(queue, 100 + i));
  jest.advanceTimersByTime(1000);
  expect(queue.entries).toEqual([]);
  expect(new Set(entries.flatMap(({ calledAt }) => calledAt)).size).toBeLessThanOrEqual(100 / 5 + 1);
});

test("a deadline beyond the range of Node's timers neither fires early nor spins", () => {
  const { calledAt } = enqueue(new DeadlineQueue<Entry>(), 2 ** 32);
  jest.advanceTimersToNextTimer();
  expect([calledAt, performance.now() > 2 ** 30]).toEqual([[], true]);
  jest.runAllTimers();
  expect(calledAt).toEqual([at(2 ** 32)]);
});

test('once stopped, it calls nothing and sets no timer', () => {
  const queue = new DeadlineQueue<Entry>();
  const entries = [enqueue(queue, 100)];
  queue.stop();
  entries.push(enqueue(queue, 50));
  expect(jest.getTimerCount()).toBe(0);
  jest.advanceTimersByTime(1000);
  expect(entries.flatMap(({ calledAt }) => calledAt)).toEqual([]);
});

test('however entries are added, moved and removed, each that stays is called once, at most 6 ms late', () => {
  const step = fc.tuple(fc.constantFrom('add', 'move', 'remove', 'wait'), fc.nat(50), fc.nat(60));
  const holds = fc.property(fc.array(step, { maxLength: 100, size: 'max' }), (steps) => {
    const queue = new DeadlineQueue<Entry>();
    const expected = new Set<Entry>();
    const removed: Entry[] = [];
    for (const [action, pick, ms] of steps) {
      const entry = queue.entries[pick % queue.entries.length];
      if (action === 'add') expected.add(enqueue(queue, performance.now() + ms));
      if (action === 'wait') jest.advanceTimersByTime(ms);
      if (action === 'move' && entry) queue.set(entry, performance.now() + ms);
      if (action === 'remove' && entry) {
        queue.remove(entry);
        expected.delete(entry);
        removed.push(entry);
      }
      expect(queue.entries.every(({ slot }, index) => slot === index)).toBe(true);
    }
    jest.runAllTimers();
    expect(removed.flatMap(({ calledAt }) => calledAt)).toEqual([]);
    const isOnTime = ({ calledAt, dueAt }: Entry) =>
      calledAt.length === 1 && calledAt[0] >= dueAt && calledAt[0] <= dueAt + 6;
    expect([...expected].filter((entry) => !isOnTime(entry))).toEqual([]);
  });
  fc.assert(holds, { seed: 2, numRuns: 100 });
});
