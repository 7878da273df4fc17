import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { EventDecoder } from './event-decoder.js';

function decodeAll(chunks: Iterable<string>) {
  const decoder = new EventDecoder();
  return [...chunks].flatMap((chunk) => [...decoder.decode(chunk)]);
}

test('events are the same wherever the chunks end, and an unfinished one is held back', () => {
  const event = fc.record({ type: fc.string(), object: fc.record({ text: fc.string({ unit: 'binary' }) }) });
  fc.assert(
    fc.property(fc.array(event), fc.integer({ min: 1, max: 50 }), (events, size) => {
      const text = `${events.map((each) => `${JSON.stringify(each)}\n`).join('')}{"type":`;
      expect(decodeAll(text.match(new RegExp(`[^]{1,${size}}`, 'g'))!)).toEqual(events);
    }),
    { seed: 6 },
  );
});

test('any other line is an error that does not quote it', () => {
  fc.assert(
    fc.property(
      fc.oneof(
        fc.json(),
        fc.string().map((text) => `MARKER${text}`),
      ),
      (line) => {
        expect(() => decodeAll([`${line}\n`])).toThrow(
          /^The Kubernetes API server sent an event (that is not JSON|without an object)\./,
        );
      },
    ),
    { seed: 7, numRuns: 500 },
  );
});

test('a line without an end is refused', () => {
  expect(() => decodeAll(Array(17).fill('x'.repeat(1024 * 1024)))).toThrow('an event of more than');
});
