import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { candidate, leader, LONG } from '../../libs/leader/test/candidates.js';
import { afterTest } from '../support/app.js';
import { eventually } from '../support/eventually.js';
import {
  apiServer,
  deployFixture,
  describeCluster,
  describeLab,
  describePods,
  useNamespace,
} from './support/harness.js';
import { startScheduler } from './support/scheduler.js';
import { hadOneLeaderAtATime, startWitness } from './support/witness.js';

const PATIENCE_MS = 90_000;
const RULES = [
  { resources: ['leases'], resourceNames: ['jobs'], verbs: ['get', 'list', 'watch', 'update'] },
  { resources: ['leases'], verbs: ['create'] },
];

async function watchTerms() {
  const { url, all } = await startWitness();
  const nextWork = (fenceAbove: number) => {
    const since = Date.now();
    return eventually(() => {
      const work = all('work').at(-1);
      if (!work || work.at < since || work.fence <= fenceAbove) throw new Error(`No term follows ${fenceAbove}`);
      return work;
    }, PATIENCE_MS);
  };
  return { url, all, nextWork };
}

describePods('three pods', () => {
  const namespace = useNamespace();

  test('never have two leaders through a kill, a freeze, a rollout and an API outage', async () => {
    afterTest(apiServer.restore);
    const { url, all, nextWork } = await watchTerms();
    const fixture = { name: 'jobs', program: 'leader', replicas: 3, port: false as const, rules: RULES };
    await deployFixture(namespace, { ...fixture, env: { WITNESS: url } });

    const killed = await nextWork(0);
    await namespace.signal(killed.pod, 'SIGKILL');

    const frozen = await nextWork(killed.fence);
    await namespace.signal(frozen.pod, 'SIGSTOP');
    const replaced = await nextWork(frozen.fence);
    const thawedAt = Date.now();
    await namespace.signal(frozen.pod, 'SIGCONT');
    await eventually(() => {
      const first = all('thawed').find(({ pod, at }) => pod === frozen.pod && at >= thawedAt);
      expect(first?.isLeader).toBe(false);
    });

    const pods = await deployFixture(namespace, { ...fixture, env: { WITNESS: url, VERSION: '2' } });
    const cutOff = await eventually(async () => {
      const work = await nextWork(replaced.fence);
      expect(pods.map(({ name }) => name)).toContain(work.pod);
      return work;
    }, PATIENCE_MS);
    const stopped = all('stopped').find(({ fence }) => fence === replaced.fence);
    expect(stopped?.at).toBeLessThanOrEqual(all('work').find(({ fence }) => fence > replaced.fence)!.at);

    await apiServer.kill();
    await eventually(() => expect(all('stopped').map(({ fence }) => fence)).toContain(cutOff.fence), PATIENCE_MS);
    await apiServer.restore();
    await nextWork(cutOff.fence);

    expect(hadOneLeaderAtATime(all('work'))).toBe(true);
    const survivors = (await namespace.pods('app=jobs')).filter(({ terminating }) => !terminating);
    expect(survivors.map(({ restarts }) => restarts)).toEqual([0, 0, 0]);
  });
});

describeCluster('a Lease that is deleted', () => {
  const namespace = useNamespace();

  test('is put back by its leader, whose term goes on', async () => {
    const account = await namespace.serviceAccount('jobs', RULES);
    const a = await leader(account, LONG);
    const b = await candidate(account, LONG);
    await b.follows(a.leadership.identity);
    await namespace.kubectl('delete', 'lease/jobs', '--wait=false');
    const { spec } = await eventually(() => namespace.get('lease/jobs'));
    expect(spec.holderIdentity).toBe(a.leadership.identity);
    expect([a.leadership.isLeader, a.changes.includes(false), b.changes]).toEqual([true, false, []]);
  });
});

describeLab("beside client-go's election, in a kube-scheduler", () => {
  const namespace = useNamespace();
  const timing = { leaseDuration: '6s', renewDeadline: '4s', retryPeriod: '500ms' };
  const flags = ['lease-duration=6s', 'renew-deadline=4s', 'retry-period=500ms'].map((it) => `--leader-elect-${it}`);
  const spec = async () => (await namespace.get('lease/jobs')).spec;

  test('each respects the Lease while the other renews it, and takes it when it is free', async () => {
    const account = await namespace.serviceAccount('jobs', RULES);
    const first = await leader(account, timing);
    const scheduler = startScheduler(namespace.name, 'jobs', flags);
    afterTest(() => scheduler.stop('SIGKILL'));
    await delay(15_000);
    expect(await spec()).toMatchObject({ holderIdentity: first.leadership.identity, leaseTransitions: 0 });

    await first.app.close();
    await eventually(async () => expect((await spec()).leaseTransitions).toBe(1), PATIENCE_MS);
    const second = await candidate(account, timing);
    await second.follows((await spec()).holderIdentity);
    await delay(10_000);
    expect(second.changes).toEqual([]);

    await scheduler.stop('SIGKILL');
    await second.leads();
    expect(await second.leadership.ifLeading(({ fence }) => fence)).toBe(3);
  });
});
