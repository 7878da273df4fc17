import { beforeEach, expect, jest, test } from '@jest/globals';
import fc from 'fast-check';
import { useFakeClock } from '../../../test/support/clock.js';
import { IdleCache } from './idle-cache.js';

const MINUTE = 60_000;

class Entry {
  busy = false;
  vacant = false;
  closes = 0;

  close() {
    this.closes++;
  }
}

function cacheOf(count: number, state: Partial<Entry> = {}) {
  const cache = new IdleCache<Entry>();
  const entries = Array.from({ length: count }, (_, i) => cache.add(`${i}`, Object.assign(new Entry(), state)));
  return { cache, entries };
}

const closesOf = (entries: Entry[]) => entries.map(({ closes }) => closes);

beforeEach(useFakeClock);

test('an entry is closed after ten whole minutes in which nobody asked for it', () => {
  const { cache, entries } = cacheOf(2);
  jest.advanceTimersByTime(10 * MINUTE);
  expect(cache.get('1')).toBe(entries[1]);
  jest.advanceTimersByTime(MINUTE);
  expect([closesOf(entries), cache.get('0')]).toEqual([[1, 0], undefined]);
  jest.advanceTimersByTime(10 * MINUTE);
  expect([closesOf(entries), cache.values()]).toEqual([[1, 1], []]);
});

test('a vacant one is closed after one', () => {
  const { entries } = cacheOf(1, { vacant: true });
  jest.advanceTimersByTime(MINUTE);
  expect(closesOf(entries)).toEqual([0]);
  jest.advanceTimersByTime(MINUTE);
  expect(closesOf(entries)).toEqual([1]);
});

test('idle time counts from when an entry was last busy', () => {
  const { entries } = cacheOf(1, { busy: true });
  jest.advanceTimersByTime(60 * MINUTE);
  entries[0].busy = false;
  jest.advanceTimersByTime(10 * MINUTE);
  expect(closesOf(entries)).toEqual([0]);
  jest.advanceTimersByTime(MINUTE);
  expect(closesOf(entries)).toEqual([1]);
});

test('only the latest 16 vacant entries stay, besides those that are busy or have been filled', () => {
  const { cache, entries } = cacheOf(40, { vacant: true });
  cache.noteVacant('0');
  entries[0].vacant = false;
  entries[1].busy = true;
  for (let i = 1; i < 40; i++) cache.noteVacant(`${i}`);
  expect(cache.values()).toEqual([entries[0], entries[1], ...entries.slice(-15)]);
});

test('at 16,384 entries the oldest that is not busy makes room', () => {
  const { cache, entries } = cacheOf(16_384);
  entries[0].busy = true;
  cache.add('new', new Entry());
  expect([closesOf(entries.slice(0, 3)), cache.values().length]).toEqual([[0, 1, 0], 16_384]);
});

test('a surplus that arose while all were busy shrinks with later additions', () => {
  const { cache, entries } = cacheOf(16_384 + 5, { busy: true });
  expect(cache.values()).toHaveLength(16_384 + 5);
  for (const entry of entries) entry.busy = false;
  for (let i = 0; i < 5; i++) cache.add(`new ${i}`, new Entry());
  expect(cache.values()).toHaveLength(16_384);
});

test('in any use, a busy entry is kept, and closing the cache leaves each closed once and no timer', () => {
  const step = fc.tuple(fc.constantFrom('open', 'open vacant', 'toggle busy', 'wait'), fc.nat(40));
  const holds = fc.property(fc.array(step, { maxLength: 200, size: 'max' }), (steps) => {
    const cache = new IdleCache<Entry>();
    const opened: Entry[] = [];
    for (const [action, n] of steps) {
      const busy = cache.values().filter((entry) => entry.busy);
      if (action === 'wait') jest.advanceTimersByTime(n * 5000);
      else {
        const entry = cache.get(`${n}`) ?? cache.add(`${n}`, opened[opened.push(new Entry()) - 1]);
        if (action === 'toggle busy') entry.busy = !entry.busy;
        else entry.vacant = action === 'open vacant';
        if (action === 'open vacant') cache.noteVacant(`${n}`);
      }
      const kept = new Set(cache.values());
      expect(busy.every((entry) => kept.has(entry))).toBe(true);
      expect(opened.every((entry) => entry.closes === (kept.has(entry) ? 0 : 1))).toBe(true);
    }
    cache.close();
    expect([closesOf(opened), jest.getTimerCount()]).toEqual([opened.map(() => 1), 0]);
  });
  fc.assert(holds, { seed: 1, numRuns: 30 });
});
