import { once } from 'node:events';
import { beforeEach, describe, expect, test } from '@jest/globals';
import { useFastClock } from '../../../test/support/clock.js';
import { eventually } from '../../../test/support/eventually.js';
import { balanceInCluster, balanceOver, type Handler, hang, reset, startPod, startPods, status } from './pods.js';

beforeEach(useFastClock);

describe('a route that is broken on every pod', () => {
  test.each([
    ['500', status(500)],
    ['503', status(503)],
    ['a reset', reset],
    ['silence', hang],
  ])('with %s costs the other routes neither a call nor a pod', async (_, broken) => {
    const handler: Handler = (request, response) =>
      request.url === '/report' ? broken(request, response) : response.end('well');
    const pods = await Promise.all(['a', 'b', 'c', 'd'].map((name) => startPod(name, handler)));
    const { text, tally, traffic, logs } = await balanceOver(pods);
    await Promise.all(Array.from({ length: 40 }, () => text('http://shop/')));
    await Promise.allSettled(Array.from({ length: 60 }, () => text('http://shop/report', { timeout: 500 })));
    expect(traffic().filter(({ state }) => state === 'ejected' || state === 'stalled')).toEqual([]);
    expect(await tally(20)).toEqual({ well: 20 });
    expect(logs.filter((line) => /circuit|set aside/.test(line))).toEqual([]);
  });

  test('does not open the circuit even when nothing else is called', async () => {
    const { tally } = await balanceOver([await startPod('a', status(500))]);
    expect(await tally(40)).toEqual({ 'status 500': 40 });
  });

  test('does not shield a pod that refuses connections', async () => {
    const pods = await Promise.all(['a', 'b'].map((name) => startPod(name, status(500))));
    const { tally, traffic } = await balanceOver(pods, { strategy: 'round-robin', ejection: { duration: '1m' } });
    await tally(40);
    await pods[0]!.stop();
    await tally(6);
    expect(traffic().map(({ state }) => state)).toEqual(['ejected', 'failing']);
  });
});

describe('the circuit', () => {
  test('opens when no pod can be reached, and closes at any answer to a trial', async () => {
    const pod = await startPod('a', status(500));
    await pod.stop();
    const { tally, contributions } = await balanceOver([pod], { circuitBreaker: { openDuration: '1s' } });
    expect(await tally(22)).toEqual({ CONNECT_FAILED: 20, CIRCUIT_OPEN: 2 });
    const open = contributions.metrics.flatMap((read) => read()).find(({ name }) => name.endsWith('circuit_open'));
    expect(open!.samples).toMatchObject([{ value: 1 }]);
    await once(pod.server.listen(pod.port, '127.0.0.1'), 'listening');
    await eventually(async () => expect(await tally(25)).toEqual({ 'status 500': 25 }));
  });

  test('stays closed while some calls get through', async () => {
    const pods = await startPods('a', 'b', 'c');
    await Promise.all([pods[0]!.stop(), pods[1]!.stop()]);
    const options = { strategy: 'round-robin', retry: { enabled: false }, ejection: { enabled: false } } as const;
    expect(await (await balanceOver(pods, options)).tally(60)).toEqual({ CONNECT_FAILED: 40, c: 20 });
  });

  test('closes for all calls when a new pod appears', async () => {
    const { add, text, tally, traffic } = await balanceInCluster({ circuitBreaker: { openDuration: '1m' } });
    const [dead, fresh] = await startPods('dead', 'fresh');
    await dead!.stop();
    add(dead!);
    expect(await tally(21)).toMatchObject({ CIRCUIT_OPEN: 1 });
    add(fresh!);
    await eventually(() => expect(traffic()).toHaveLength(2));
    expect(await Promise.all([text('http://shop/'), text('http://shop/')])).toEqual(['fresh', 'fresh']);
  });

  test('counts error statuses on request', async () => {
    const pod = await startPod('a');
    const circuitBreaker = { countAllFailures: true, failureRateThreshold: 50, openDuration: '1m' };
    const { tally } = await balanceOver([pod], { circuitBreaker });
    await tally(10);
    pod.handler = status(500);
    expect(await tally(12)).toEqual({ 'status 500': 10, CIRCUIT_OPEN: 2 });
  });
});
