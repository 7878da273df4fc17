import { describe, expect, test } from '@jest/globals';
import { type Result, simulate } from './simulate.js';
import { type PodFault, type Request, steady, worldOf } from './world.js';

const EVER = [0, Infinity] as const;
const gets = (perSecond: number, seconds: number, request: Partial<Request> = {}) =>
  steady([[perSecond, seconds]], () => request);
const failed = (results: Result[]) => results.filter(({ succeeded }) => !succeeded).length;
const slowest = (results: Result[]) => Math.max(...results.map(({ ms }) => ms));
const shareOf = (pod: number, results: Result[]) =>
  results.filter(({ runs }) => runs[0] === pod).length / results.length;
const during = (results: Result[], from: number, until = Infinity) =>
  results.filter(({ request }) => request.at >= from && request.at < until);

describe('a slow route on healthy pods', () => {
  test.each([1000, 1, 0.05])('is answered and run once, at %d calls a second', (rate) => {
    const { results, load } = simulate(worldOf({ pods: 3, requests: gets(rate, 20 / rate, { ms: 12_000 }) }), 'ours');
    expect([failed(results), load]).toEqual([0, 20]);
  });

  test.each([2, 20, 200])('is run once among quick ones, at %d calls a second', (rate) => {
    const requests = steady([[rate, 5000 / rate]], (index) => (index % 50 ? {} : { ms: 2000 }));
    expect(simulate(worldOf({ requests }), 'ours').load).toBe(5000);
  });
});

describe('a stall', () => {
  const frozen = (span: PodFault['span'], kind: PodFault['kind'] = 'frozen') => [{ kind, pod: 0, span }];

  test('of 500 ms in every 5 s on each pod delays no GET by more than a quarter of that', () => {
    const faults = Array.from({ length: 24 }, (_, nth): PodFault => ({
      kind: 'frozen',
      pod: nth % 4,
      span: [(nth + 1) * 1250, (nth + 1) * 1250 + 500],
    }));
    const { results, load } = simulate(worldOf({ faults, requests: gets(200, 31) }), 'ours');
    expect(slowest(results)).toBeLessThan(125);
    expect(load).toBeLessThan(1.05 * results.length);
  });

  test.each([
    ['frozen', 100],
    ['frozen', 0.1],
    ['unplugged', 100],
  ] as const)('of a %s pod, at %d calls a second, keeps no GET for half a second', (kind, rate) => {
    const { results } = simulate(
      worldOf({ faults: frozen([1, Infinity], kind), requests: gets(rate, 1000 / rate) }),
      'ours',
    );
    expect([failed(results), slowest(results) < 500]).toEqual([0, true]);
  });

  test('lets a whole burst move, although the budget is smaller', () => {
    const { results } = simulate(worldOf({ pods: 3, faults: frozen(EVER), requests: gets(100_000, 0.003) }), 'ours');
    expect([failed(results), slowest(results) < 2000]).toEqual([0, true]);
  });

  test('of the handlers alone is found out from the next calls', () => {
    const { results } = simulate(
      worldOf({ faults: frozen([5000, Infinity], 'hung'), requests: gets(20, 100) }),
      'ours',
    );
    expect(failed(results)).toBe(0);
  });

  test.each([
    ['a PUT', { method: 'PUT' }, {}],
    ['a GET with backups off', {}, { backup: { enabled: false } }],
    ['a GET that is pinned to its pod', {}, { strategy: (candidates: unknown[]) => candidates[0] }],
  ] as const)('moves %s only after ten seconds', (_, request, options) => {
    const run = (until: number) =>
      simulate(worldOf({ pods: 2, faults: frozen([0, until]), requests: gets(100, 1, request) }), 'ours', options);
    expect(run(9000).load).toBe(100);
    expect(failed(run(Infinity).results)).toBe(0);
  });

  test('costs at most the POST that met it, and the pod is used again when it ends', () => {
    const { results } = simulate(
      worldOf({ faults: frozen([1000, 50_000]), requests: gets(20, 100, { method: 'POST' }) }),
      'ours',
    );
    expect(failed(results)).toBe(1);
    expect(shareOf(0, during(results, 60_000))).toBeGreaterThan(0.2);
  });

  test('of the caller is held against no pod', () => {
    const blocks = [1000, 5000, 9000].map((at) => [at, at + 1500] as const);
    const { results, load, services } = simulate(worldOf({ limitMs: 1000, blocks, requests: gets(500, 12) }), 'ours');
    expect([load, services[0].statistics]).toMatchObject([
      results.length,
      { stalls: 0, ejections: 0, calls: { rejected: 0 } },
    ]);
  });
});

describe('an overload', () => {
  const pods = { pods: 3, workers: 1 };

  test('that stays within the time limit fails no call and adds no request', () => {
    const requests = steady(
      [
        [135, 5],
        [450, 7],
        [135, 30],
      ],
      () => ({ ms: 20 }),
    );
    const { results, load } = simulate(worldOf({ ...pods, requests }), 'ours');
    expect([failed(results), load]).toEqual([0, requests.length]);
  });

  test.each([1, 5])(
    'of three times the capacity keeps the pods useful, and ends with the load, for %i callers',
    (callers) => {
      const requests = steady(
        [
          [75, 5],
          [450, 20],
          [75, 15],
        ],
        (index) => ({ ms: 20, caller: index % callers }),
      );
      const { results } = simulate(worldOf({ ...pods, callers, limitMs: 1000, requests }), 'ours');
      const overloaded = during(results, 5000, 25_000);
      expect((overloaded.length - failed(overloaded)) / (150 * 20)).toBeGreaterThan(0.8);
      expect(failed(during(results, 28_000))).toBe(0);
    },
  );

  test.each([280, 400])('is not what one pause is, on a route of %i ms with a limit of 500', (ms) => {
    const faults = [0, 1, 2].map((pod): PodFault => ({ kind: 'frozen', pod, span: [3000, 4000] }));
    const world = worldOf({ pods: 3, limitMs: 500, faults, requests: gets(80, 10, { ms }) });
    expect(simulate(world, 'ours').successes).toBe(simulate(world, 'round robin').successes);
  });

  test('is not what long polls are, which mostly run out of time', () => {
    const requests = steady([[20, 60]], (index) => ({ ms: index > 40 && index % 100 < 20 ? 700 : Infinity }));
    expect(simulate(worldOf({ limitMs: 1000, requests }), 'ours').services[0].statistics.calls.rejected).toBe(0);
  });

  test('is not what a route that hangs is', () => {
    const requests = steady([[200, 20]], (index) => (index % 10 ? { ms: Infinity } : {}));
    expect(simulate(worldOf({ limitMs: 1000, requests }), 'ours').successes).toBe(400);
  });
});

test.each([1 / 60, 1, 10, 1000])('retries that do not help add a tenth at most, at %d calls a second', (rate) => {
  expect(simulate(worldOf({ requests: gets(rate, 500 / rate, { status: 503 }) }), 'ours').load).toBeLessThan(550);
});

test.each([
  [404, 0.52],
  [429, 0.05],
])('a pod that says %i at once gets under %d of the calls', (kind, share) => {
  for (const rate of [5, 2000]) {
    const { results } = simulate(
      worldOf({ pods: 2, faults: [{ kind, pod: 0, span: EVER }], requests: gets(rate, 4000 / rate) }),
      'ours',
    );
    expect(shareOf(0, results)).toBeLessThan(share);
  }
});

test('one pod of ten that takes connections keeps the circuit closed through a burst', () => {
  const faults = Array.from({ length: 9 }, (_, pod): PodFault => ({ kind: 'refusing', pod, span: EVER }));
  const requests = steady(
    [
      [200_000, 0.001],
      [100, 10],
    ],
    () => ({}),
  );
  expect(simulate(worldOf({ pods: 10, faults, requests }), 'ours').services[0].statistics.calls.rejected).toBe(0);
});
