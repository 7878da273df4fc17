import { Observable, type Observer } from 'rxjs';
import { expectPrivateMember } from './private-member.js';

interface Link {
  readonly destination?: Link | null;
  partialObserver?: Partial<Observer<unknown>>;
}

/**
 * Replaces the handlers that were given to `subscribe` at the far end of an operator's subscriber. `merge(a, b)` makes a
 * plain Observable, so `a` sees nothing else of them.
 */
export function replaceFinalObserver(
  subscriber: object,
  replace: (observer: Partial<Observer<unknown>>) => Partial<Observer<unknown>>,
): void {
  let link = subscriber as Link;
  while (link.destination) link = link.destination;
  link.partialObserver &&= replace(link.partialObserver);
}

export function checkRxjsSubscribers(): void {
  let holds = false;
  const probe = new Observable((subscriber) => {
    replaceFinalObserver(subscriber, () => ({ next: () => (holds = true) }));
    subscriber.next(undefined);
  });
  probe.subscribe().unsubscribe();
  expectPrivateMember(
    holds,
    "RxJS's Subscriber.destination",
    'a subscriber that throws after merge() ends the process',
  );
}
