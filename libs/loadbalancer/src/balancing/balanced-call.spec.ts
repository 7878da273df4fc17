import { afterEach, beforeEach, describe, expect, jest, test } from '@jest/globals';
import fc from 'fast-check';
import { createInstance } from 'nest-cloud-kubernetes/core';
import { BehaviorSubject } from 'rxjs';
import { policyFor } from '../policy.js';
import { loadBalancerSettings } from '../settings.js';
import { BalancedCall } from './balanced-call.js';
import { BalancedService } from './balanced-service.js';

const QUIET = { log() {}, warn() {}, error() {} };
const GET = { key: undefined, header: () => undefined, repetition: 'read-only' } as const;
const callOf = (service: BalancedService, now: number) => new BalancedCall(service, GET, { send() {} }, 30_000, now);
afterEach(() => void jest.restoreAllMocks());

function serviceOf(ports: number[], options = {}) {
  const { value } = loadBalancerSettings.schema['~standard'].validate(options) as any;
  const service = new BalancedService({ serviceId: 'shop' }, policyFor('shop', value), QUIET, () => () => {});
  const stateOf = (listed: number[]) => ({
    stale: false,
    instances: listed.map((port) => createInstance({ serviceId: 'shop', host: '127.0.0.1', port })),
  });
  const states = new BehaviorSubject(stateOf(ports));
  service.follow(states, () => {});
  return { service, list: (listed: number[]) => states.next(stateOf(listed)) };
}

type Behaviour = (port: number, nth: number, now: number) => { ms: number; fails?: boolean };

/** Calls arrive at a steady rate in virtual time. Gives the port of each. */
function simulate(service: BalancedService, calls: number, perSecond: number, behaviour: Behaviour, from = 0) {
  const ports: number[] = [];
  let running: { call: BalancedCall; endsAt: number; fails?: boolean }[] = [];
  const settleUntil = (now: number) => {
    const ended = running.filter(({ endsAt }) => endsAt <= now).sort((a, b) => a.endsAt - b.endsAt);
    for (const { call, endsAt, fails } of ended) call.settle(fails ? 'failure' : 'success', endsAt);
    running = running.filter(({ endsAt }) => endsAt > now);
  };
  for (let i = 0; i < calls; i++) {
    const now = from + (i * 1000) / perSecond;
    settleUntil(now);
    const call = callOf(service, now);
    const { ms, fails } = behaviour(call.instance.port, call.latest.endpoint.attempts, now);
    running.push({ call, endsAt: now + ms, fails });
    ports.push(call.instance.port);
  }
  settleUntil(Infinity);
  return ports;
}

const shareOf = (ports: number[], ...wanted: number[]) =>
  ports.filter((port) => wanted.includes(port)).length / ports.length;

describe.each([20, 200, 2000])('the default strategy at %i calls a second', (rate) => {
  beforeEach(() => {
    let state = rate;
    jest.spyOn(Math, 'random').mockImplementation(() => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647);
  });

  test('keeps a slow pod out of the 99th percentile', () => {
    const ports = simulate(serviceOf([1, 2, 3, 4]).service, 5000, rate, (port) => ({ ms: port === 1 ? 200 : 10 }));
    expect(shareOf(ports, 1)).toBeLessThan(0.01);
  });

  test('is fair to equal pods with noisy latencies and rare errors', () => {
    const noisy = () => ({ ms: 10 * Math.exp(3 * (Math.random() - 0.5)), fails: Math.random() < 0.005 });
    const ports = simulate(serviceOf([1, 2, 3, 4]).service, 5000, rate, noisy);
    expect(Math.max(...[1, 2, 3, 4].map((port) => shareOf(ports, port)))).toBeLessThan(1.3 / 4);
  });

  test('starves a pod that fails at once, and takes it back when it is well', () => {
    const { service } = serviceOf([1, 2]);
    const failing = simulate(service, 2000, rate, (port) => (port === 1 ? { ms: 0.5, fails: true } : { ms: 10 }));
    expect(shareOf(failing, 1)).toBeLessThan(0.02);
    expect(
      shareOf(
        simulate(service, 2000, rate, () => ({ ms: 10 }), 1e6),
        1,
      ),
    ).toBeGreaterThan(0.4);
  });

  test.each([0.2, 0.5, 0.9, 1])('keeps all pods at work when %d of the calls fail on each of them', (share) => {
    const { service } = serviceOf([1, 2, 3, 4]);
    const ports = simulate(service, 5000, rate, () => ({ ms: 10, fails: Math.random() < share }));
    expect(service.statistics.ejections).toBe(0);
    expect(Math.max(...[1, 2, 3, 4].map((port) => shareOf(ports, port)))).toBeLessThan(1.3 / 4);
  });

  test('gives new pods their share from the start, though their first answers are slow', () => {
    const { service, list } = serviceOf([1, 2]);
    simulate(service, 500, rate, () => ({ ms: 2 }));
    list([1, 2, 3, 4]);
    const ports = simulate(service, 1400, rate, (_, nth) => ({ ms: [80, 8][nth - 1] ?? 2 }), 1e6);
    expect(shareOf(ports.slice(0, 100), 3, 4)).toBeGreaterThan(0.3);
    expect(shareOf(ports.slice(100), 3, 4)).toBeGreaterThan(0.4);
  });
});

test.each([
  [[1], 0.3],
  [[1, 2], 0],
])('pods %j fail every call and are ejected, while the others fail %d of theirs', (bad, share) => {
  const { service } = serviceOf([1, 2, 3, 4], { strategy: 'round-robin', ejection: { duration: '1m' } });
  simulate(service, 200, 200, (port, nth) => ({ ms: 1, fails: bad.includes(port) || nth % 10 < share * 10 }));
  const ejected = service.roster.listed.filter(({ standing }) => standing === 'ejected');
  expect(ejected.map(({ instance }) => instance.port)).toEqual(bad);
});

test('whatever happens, counts return to zero, a listed pod is chosen, and at most half are ejected', () => {
  const index = fc.nat(20);
  const step = fc.oneof(
    { weight: 6, arbitrary: fc.constant({ kind: 'call' as const }) },
    {
      weight: 6,
      arbitrary: fc.record({
        kind: fc.constant('settle' as const),
        index,
        outcome: fc.constantFrom('success', 'failure', 'unreachable', 'cancelled', 'timeout', 'throttled'),
      }),
    },
    {
      weight: 2,
      arbitrary: fc.record({
        kind: fc.constant('retry' as const),
        index,
        failure: fc.constantFrom('refused', 'broken', 'unreachable', 'declined', 'deferred', 'shortage'),
      }),
    },
    {
      weight: 1,
      arbitrary: fc.record({
        kind: fc.constant('list' as const),
        ports: fc.subarray([1, 2, 3, 4, 5], { minLength: 1 }),
      }),
    },
  );
  const strategy = fc.constantFrom('latency', 'round-robin', 'weighted', 'least-in-flight', 'consistent-hash');
  const property = fc.property(strategy, fc.array(step, { maxLength: 150, size: 'max' }), (strategy, steps) => {
    const options = { strategy, ejection: { consecutiveFailures: 1 }, circuitBreaker: { enabled: false } };
    const { service, list } = serviceOf([1, 2, 3, 4], options);
    const calls: BalancedCall[] = [];
    steps.forEach((step, i) => {
      if (step.kind === 'call') calls.unshift(callOf(service, i * 100));
      if (step.kind === 'settle') calls.splice(step.index, 1)[0]?.settle(step.outcome, i * 100);
      if (step.kind === 'retry') calls[step.index]?.survives(calls[step.index].latest, step.failure, i * 100);
      if (step.kind === 'list') list(step.ports);
      const { listed } = service.roster;
      if (step.kind === 'call') expect(listed.includes(calls[0]!.latest.endpoint)).toBe(true);
      expect(listed.filter(({ standing }) => standing !== 'active').length).toBeLessThanOrEqual(listed.length / 2);
    });
    for (const call of calls) call.settle('success', 1e6);
    const { listed, draining } = service.roster;
    expect([service.statistics.inFlight, draining.length]).toEqual([0, 0]);
    expect(listed.filter(({ inFlight, standing }) => inFlight !== 0 || standing === 'probing')).toEqual([]);
  });
  fc.assert(property, { seed: 5, numRuns: 100 });
});
