import { expect, test } from '@jest/globals';
import { Availability, ConfigMapModule, Environment, KubernetesModule } from 'nest-cloud-kubernetes';
import * as rx from 'rxjs';
import { startApi } from '../../../test/support/api.js';
import { afterTest, boot } from '../../../test/support/app.js';
import { eventually } from '../../../test/support/eventually.js';

type Changes = rx.Observable<unknown>;

const fail = (): never => {
  throw new Error('a bug');
};
const relayed = (source: Changes): Changes => {
  const subject = new rx.Subject();
  source.subscribe(subject);
  return subject;
};

/** What RxJS would have thrown from a timer. */
function watchUnhandled() {
  const errors: unknown[] = [];
  rx.config.onUnhandledError = (error) => errors.push(error);
  afterTest(() => (rx.config.onUnhandledError = null));
  return errors;
}

/** Closing the app emits once more, and a failure that a timer reports would land in the next test's log. */
const keep = (subscription: rx.Subscription) => afterTest(() => subscription.unsubscribe());

async function start() {
  const { app, logs } = await boot({ imports: [KubernetesModule.forRoot()] });
  const failures = () => logs.filter((line) => line.includes('A subscriber failed: a bug'));
  return { availability: app.get(Availability), failures, unhandled: watchUnhandled() };
}

const REACHED: Record<string, (changes: Changes) => Changes> = {
  itself: (changes) => changes,
  pipe: (changes) => changes.pipe(rx.map(String)),
  'pipe, with a share between timers': (changes) => changes.pipe(rx.delay(1), rx.share(), rx.delay(1)),
  'an operator as a function': (changes) => rx.map(String)(changes),
  merge: (changes) => rx.merge(changes, rx.NEVER),
  combineLatest: (changes) => rx.combineLatest([rx.of(1), changes]),
  concat: (changes) => rx.concat(rx.EMPTY, changes),
  race: (changes) => rx.race(changes, rx.NEVER),
  zip: (changes) => rx.zip(changes, rx.of(1)),
  forkJoin: (changes) => rx.forkJoin([changes.pipe(rx.take(1))]),
  defer: (changes) => rx.defer(() => changes),
  switchMap: (changes) => rx.of(1).pipe(rx.switchMap(() => changes)),
  'merge, then a timer': (changes) => rx.merge(changes, rx.NEVER).pipe(rx.debounceTime(1)),
};
const RELAYED: typeof REACHED = {
  'merge, then shareReplay': (changes) => rx.merge(changes, rx.NEVER).pipe(rx.shareReplay(1)),
  'merge, a timer, then share': (changes) => rx.merge(changes, rx.NEVER).pipe(rx.debounceTime(1), rx.share()),
  'a Subject': relayed,
  'two Subjects': (changes) => relayed(relayed(changes)),
};

test.each(Object.entries({ ...REACHED, ...RELAYED }))(
  'a subscriber that throws is logged: %s',
  async (_name, compose) => {
    const { availability, failures, unhandled } = await start();
    const seen: unknown[] = [];
    const composed = compose(availability.changes);
    keep(composed.subscribe(fail));
    keep(composed.subscribe((value) => seen.push(value)));
    availability.refuseTraffic('busy');
    await eventually(() => expect([failures().length, seen.length, unhandled]).toEqual([1, 1, []]));
  },
);

test.each(Object.entries(REACHED))(
  'so are one that rejects and an operator that throws: %s',
  async (_name, compose) => {
    const { availability, failures, unhandled } = await start();
    keep(compose(availability.changes).subscribe((async () => fail()) as () => void));
    keep(compose(availability.changes).pipe(rx.map(fail)).subscribe());
    availability.refuseTraffic('busy');
    await eventually(() => expect([failures().length, unhandled]).toEqual([2, []]));
  },
);

test("the errors of the app's other observables stay the app's, in the same tick too", async () => {
  const { availability, failures, unhandled } = await start();
  const handler = rx.config.onUnhandledError;
  keep(relayed(availability.changes).subscribe(fail));
  rx.throwError(() => 'before').subscribe();
  availability.refuseTraffic('busy');
  rx.throwError(() => 'after').subscribe();
  await eventually(() => expect([failures().length, unhandled]).toEqual([1, ['before', 'after']]));
  expect(rx.config.onUnhandledError).toBe(handler);
});

test('a Secret is masked whichever source of a merge comes first', async () => {
  const api = await startApi();
  api.setSecret('db', { password: 'hunter2-secret' });
  const { app, logs } = await boot({
    imports: [KubernetesModule.forRoot(api.options), ConfigMapModule.forRoot({ secrets: ['db'] })],
  });
  const [availability, environment] = [app.get(Availability), app.get(Environment)];
  watchUnhandled();
  const subscription = rx.merge(availability.changes, environment.changes).subscribe(() => {
    throw new Error(`No login with ${environment.get('password')}`);
  });
  availability.refuseTraffic('busy');
  subscription.unsubscribe();
  await eventually(() => expect(logs.join()).toContain('No login with'));
  expect(logs.join()).not.toContain('hunter2');
});

test('a subscriber that switchMap reaches again and again is wrapped once', async () => {
  const { availability, failures } = await start();
  rx.range(0, 20_000)
    .pipe(rx.switchMap(() => availability.changes))
    .subscribe(fail);
  availability.refuseTraffic('busy');
  expect(failures()).toHaveLength(1);
});
