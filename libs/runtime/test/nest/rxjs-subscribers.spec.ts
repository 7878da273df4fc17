import { expect, test } from '@jest/globals';
import { map, merge, NEVER, Observable } from 'rxjs';
import { checkRxjsSubscribers, replaceFinalObserver } from '../../src/nest/rxjs-subscribers.js';
import { warningsOf } from './support.js';

test('the handlers at the far end of merge and pipe can be replaced', () => {
  const seen: unknown[] = [];
  const source = new Observable<number>((subscriber) => {
    replaceFinalObserver(subscriber, (observer) => ({ next: (value) => observer.next?.([value]) }));
    subscriber.next(1);
  });
  merge(source, NEVER)
    .pipe(map(String))
    .subscribe((value) => seen.push(value));
  expect(seen).toEqual([['1']]);
  expect(warningsOf(checkRxjsSubscribers)).toEqual([]);
});
