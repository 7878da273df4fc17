import { beforeEach, expect, test } from '@jest/globals';
import { elapse, standStill, useFastClock } from '../../../test/support/clock.js';
import { eventually } from '../../../test/support/eventually.js';
import { instance, startRegistry } from '../../../test/support/eureka.js';

const QUICK = { evictionIntervalTimerInMs: 20 };
const SHORT_LEASE = { leaseInfo: { renewalIntervalInSecs: 1, durationInSecs: 2 } };

/** In one batch, so that their leases begin together however slow the machine is. */
function fleet(size: number) {
  return Array.from({ length: size }, (_, i) => ({
    action: 'Register',
    instanceInfo: instance('a', `${i}`, SHORT_LEASE),
  }));
}

beforeEach(useFastClock);

test('one crashed instance of a small fleet goes when its lease ends, counted once from its last heartbeat', async () => {
  const { register, status, ids, instances } = await startRegistry(QUICK);
  await register('a', 'healthy');
  await register('a', 'crashed', SHORT_LEASE);
  await elapse(500);
  await status('PUT', 'apps/a/crashed');
  await eventually(async () => expect(await ids()).toEqual(['healthy']));
  const [{ actionType, leaseInfo }] = await instances('apps/delta');
  expect(actionType).toBe('DELETED');
  expect(leaseInfo.evictionTimestamp - leaseInfo.registrationTimestamp).toBeGreaterThanOrEqual(2490);
});

test('a mass loss of heartbeats suspends eviction, until enough come back', async () => {
  const { batch, ids, logs, status } = await startRegistry(QUICK);
  await batch(fleet(10));
  await eventually(() => expect(logs.join()).toContain('Self-preservation is on'));
  await elapse(1000);
  expect(await ids()).toHaveLength(10);
  await eventually(async () => {
    for (let i = 1; i < 10; i++) await status('PUT', `apps/a/${i}`);
    expect(await ids()).toEqual(['1', '2', '3', '4', '5', '6', '7', '8', '9']);
  });
  expect(logs.join()).toContain('Self-preservation is over');
});

test('no instance is evicted as self-preservation ends, while its heartbeat is still to come', async () => {
  const { batch, ids, logs, status } = await startRegistry(QUICK);
  await batch(fleet(20));
  await elapse(3000);
  for (let i = 0; i < 20; i++) await Promise.all([status('PUT', `apps/a/${i}`), elapse(50)]);
  expect(logs.join()).toContain('Self-preservation is over');
  expect(await ids()).toHaveLength(20);
});

test.each([
  ['self-preservation is off', { enableSelfPreservation: false }],
  ['it has lasted too long to be a network fault', { renewalThresholdUpdateIntervalMs: 300 }],
])('a mass loss is evicted when %s', async (_, options) => {
  const { batch, ids } = await startRegistry({ ...QUICK, ...options });
  expect(await batch(fleet(10))).toEqual(Array(10).fill({ statusCode: 200 }));
  await eventually(async () => expect(await ids()).toEqual([]));
});

test('time in which the registry stood still does not count against a lease', async () => {
  const { register, status } = await startRegistry(QUICK);
  await register('a', '1', SHORT_LEASE);
  await elapse(50);
  standStill(2200);
  await elapse(50);
  expect(await status('PUT', 'apps/a/1')).toBe(200);
});
