import { beforeEach, describe, expect, test } from '@jest/globals';
import { Availability, Contributions } from 'nest-cloud-kubernetes/core/internal';
import { KubernetesModule } from 'nest-cloud-kubernetes/kubernetes';
import { LeaderModule, Leadership, type Term } from 'nest-cloud-kubernetes/leader';
import { boot } from '../../../test/support/app.js';
import { elapse, standStill, useFastClock } from '../../../test/support/clock.js';
import { eventually } from '../../../test/support/eventually.js';
import { candidate, leader, LONG, renewals, setLease, SHORT, specOf, startApi } from './candidates.js';

const fenceOf = (leadership: Leadership) => leadership.ifLeading(({ fence }) => fence);

beforeEach(useFastClock);

describe('an election', () => {
  test('of three that start together, one leads and the others name it', async () => {
    const api = await startApi();
    api.faults.freeze();
    const all = [await candidate(api), await candidate(api), await candidate(api)];
    api.faults.thaw();
    await renewals(api, 3);
    for (const each of all) await each.follows(specOf(api).holderIdentity);
    expect(all.flatMap(({ changes }) => changes)).toEqual([true]);
  });

  test('writes the record that client-go reads, and keeps what others put on the Lease', async () => {
    const api = await startApi();
    const { leadership, changes } = await leader(api);
    const { acquireTime } = specOf(api);
    api.apply({ ...api.get<any>('Lease', 'jobs'), metadata: { name: 'jobs', labels: { team: 'billing' } } });
    await renewals(api, 3);
    expect(specOf(api)).toEqual({
      holderIdentity: leadership.identity,
      leaseDurationSeconds: 600,
      leaseTransitions: 0,
      acquireTime,
      renewTime: expect.stringMatching(/:\d\d\.\d{6}Z$/),
    });
    expect(api.get('Lease', 'jobs')?.metadata?.labels).toEqual({ team: 'billing' });
    expect(changes).toEqual([true]);
  });

  test('a follower learns of a release by its watch, and takes over with a higher fence', async () => {
    const api = await startApi();
    const a = await leader(api);
    const b = await candidate(api, { ...LONG, retryPeriod: '2m' });
    await b.follows(a.leadership.identity);
    expect([await fenceOf(a.leadership), await fenceOf(b.leadership)]).toEqual([1, undefined]);
    await a.app.close();
    await b.leads();
    expect(await fenceOf(b.leadership)).toBe(2);
  });

  test('with a Role that allows no watch, a follower polls', async () => {
    const api = await startApi();
    api.faults.allow([{ resources: ['leases'], verbs: ['get', 'create', 'update'] }]);
    const a = await leader(api);
    const b = await candidate(api);
    await b.follows(a.leadership.identity);
    await a.app.close();
    await b.leads();
    expect(b.logs.join()).toMatch(/may not list leases "jobs".*"watch"/);
  });

  test("waits out a holder whose clock is ten minutes behind, for the holder's own duration", async () => {
    const api = await startApi();
    const renew = () => {
      const renewTime = new Date(Date.now() - 600_000).toISOString().replace('Z', '000Z');
      setLease(api, { holderIdentity: 'other', leaseDurationSeconds: 3, leaseTransitions: 4, renewTime });
      return performance.now();
    };
    let renewedAt = renew();
    const { leadership, changes, leads } = await candidate(api, SHORT);
    for (let i = 0; i < 14; i++) renewedAt = await elapse(250).then(renew);
    expect(changes).toEqual([]);
    await leads();
    expect(performance.now() - renewedAt).toBeGreaterThanOrEqual(3000);
    expect(await fenceOf(leadership)).toBe(6);
  });

  test('a leader puts a deleted Lease back, and its term goes on', async () => {
    const api = await startApi();
    const a = await leader(api);
    const b = await candidate(api);
    await b.follows(a.leadership.identity);
    api.delete('Lease', 'jobs');
    await renewals(api, 3);
    expect(specOf(api).holderIdentity).toBe(a.leadership.identity);
    expect([a.changes, b.changes]).toEqual([[true], []]);
  });

  test('does not compete until the app has been ready', async () => {
    const api = await startApi();
    const refusal = {
      provide: 'refusal',
      inject: [Availability],
      useFactory: (it: Availability) => it.refuseTraffic(),
    };
    const { app, leads } = await candidate(api, LONG, { providers: [refusal] });
    await elapse(200);
    expect(api.requests).toEqual([]);
    app.get(Availability).acceptTraffic();
    await leads();
  });

  test('shows in /info and the metrics', async () => {
    const api = await startApi();
    const a = await leader(api);
    const b = await candidate(api);
    await b.follows(a.leadership.identity);
    expect(b.app.get(Contributions).election?.()).toEqual({
      lease: 'default/jobs',
      identity: b.leadership.identity,
      leaderId: a.leadership.identity,
      isLeader: false,
    });
    const gauges = [a, b].map(({ app }) =>
      app
        .get(Contributions)
        .metrics.flatMap((read) => read())
        .find(({ name }) => name === 'nest_cloud_leader_is_leader'),
    );
    expect(gauges).toMatchObject([{ samples: [{ value: 1 }] }, { samples: [{ value: 0 }] }]);
  });
});

describe('a leader steps down', () => {
  test.each(['its watch', 'a conflict'])('once, when %s shows another holder, and competes again', async (way) => {
    const api = await startApi();
    const { leadership, changes, follows, leads } = await leader(
      api,
      way === 'its watch' ? { ...LONG, retryPeriod: '2m' } : LONG,
    );
    await eventually(() => expect(api.openWatches).toBe(1));
    if (way === 'a conflict') api.faults.silenceWatches();
    setLease(api, { holderIdentity: 'other', leaseDurationSeconds: 2, leaseTransitions: 1 });
    await follows('other');
    await leads();
    expect(changes).toEqual([true, false, true]);
    expect(await fenceOf(leadership)).toBe(3);
  });

  test('once, when its renewals hang, and leads again with a higher fence', async () => {
    const api = await startApi();
    const { leadership, changes, leads, logs } = await leader(api, SHORT);
    const terms: Term[] = [];
    leadership.whileLeading((term) => terms.push(term));
    api.faults.freeze();
    await eventually(() => expect(changes).toEqual([true, false]));
    expect(terms[0]?.signal.reason).toMatchObject({ code: 'LEADERSHIP_ENDED' });
    expect(logs.join()).toContain('The Lease could not be renewed. No answer came');
    api.faults.thaw();
    await leads();
    await eventually(() => expect(terms.map(({ fence }) => fence)).toEqual([1, 2]));
  });

  test.each([
    ['isLeader', (leadership: Leadership) => !leadership.isLeader],
    ['its signal', (_: Leadership, term: Term) => term.signal.aborted],
  ])('by %s, before any timer has run after a blocked event loop', async (_, hasEnded) => {
    const { leadership } = await leader(await startApi(), SHORT);
    const answers = await leadership.ifLeading((term) => {
      const before = hasEnded(leadership, term);
      standStill(1600);
      return [before, hasEnded(leadership, term)];
    });
    expect(answers).toEqual([false, true]);
  });
});

describe('failures', () => {
  test.each([403, 409, 500])('writes that keep getting %i are paced, and do not end the candidacy', async (status) => {
    const api = await startApi();
    api.faults.failNext({ status, times: 4, match: ({ verb }) => verb === 'create' });
    const { logs } = await leader(api);
    const times = api.requests.filter(({ verb }) => verb === 'create').map(({ at }) => at);
    expect(times).toHaveLength(5);
    expect(times[4]! - times[0]!).toBeGreaterThan(200);
    expect(logs.filter((line) => line.includes('could not be taken'))).toHaveLength(status === 409 ? 0 : 1);
  });

  test('an API server that is down stops neither the boot nor the shutdown', async () => {
    const api = await startApi();
    await api.stop();
    const { app, logs, leads } = await candidate(api);
    await eventually(() => expect(logs.join()).toContain('could not be read'));
    await api.resume();
    await leads();
    await api.stop();
    await app.close();
    expect(logs.join()).toContain('could not be released');
  });
});

describe('settings', () => {
  test.each([
    [{ 'nest.application.name': 'orders' }, undefined, 'default', 'orders'],
    [{ 'nest.application.name': 'orders' }, 'jobs', 'default', 'jobs'],
    [{ 'spring.cloud.kubernetes.leader.election.lock-name': 'lock' }, 'jobs', 'default', 'lock'],
    [{ 'nest.cloud.kubernetes.leader.election.lock-namespace': 'ops' }, 'jobs', 'ops', 'jobs'],
  ])('%j with lease %s uses %s/%s', async (settings, lease, namespace, name) => {
    const api = await startApi();
    const args = Object.entries(settings).map(([key, value]) => `--${key}=${value}`);
    await boot({ args, imports: [LeaderModule.forRoot({ lease }), KubernetesModule.forRoot(api.options)] });
    await eventually(() => expect(api.get('Lease', name, namespace)).toBeDefined());
  });

  test.each([
    [{}, /has no name/],
    [{ lease: 'Not/Valid' }, /name of a Kubernetes object/],
    [{ lease: 'a', election: { leaseDuration: '10s' } }, /must exceed renew-deadline/],
    [{ lease: 'a', election: { retryPeriod: '9s' } }, /1.2 times retry-period/],
  ])('%j stops the boot', async (options, message) => {
    await expect(boot({ imports: [LeaderModule.forRoot(options)] })).rejects.toThrow(message);
  });

  test('a second election stops the boot', async () => {
    const imports = [LeaderModule.forRoot({ lease: 'a' }), LeaderModule.forRoot({ lease: 'b' })];
    await expect(boot({ imports })).rejects.toThrow(/imported twice/);
  });

  test.each([false, true])('with Kubernetes off and standalone %s, isLeader is the same', async (standalone) => {
    const { app } = await boot({
      imports: [LeaderModule.forRootAsync({ useFactory: () => ({ lease: 'a', standalone }) })],
    });
    expect(app.get(Leadership).isLeader).toBe(standalone);
  });

  test('switched off, it sends nothing and never leads', async () => {
    const api = await startApi();
    const { app, changes } = await candidate(
      api,
      { enabled: false },
      { args: ['--nest.cloud.kubernetes.leader.standalone=true'] },
    );
    await elapse(100);
    expect(app.get(Leadership).isLeader).toBe(false);
    await app.close();
    expect([changes, api.requests]).toEqual([[], []]);
  });
});
