import { once } from 'node:events';
import { describe, expect, test } from '@jest/globals';
import { Injectable } from '@nestjs/common';
import { Cron } from '@nestjs/schedule';
import { KubernetesModule, LeaderModule, Leadership, type Term, WhileLeader } from 'nest-cloud-kubernetes';
import { asPodOf } from '../../../test/support/api.js';
import { boot } from '../../../test/support/app.js';
import { eventually } from '../../../test/support/eventually.js';
import { candidate, leader, LONG, specOf, startApi } from './candidates.js';

// Without ScheduleModule nothing calls these but the test.
@Injectable()
class Jobs {
  @Cron('0 0 1 1 *')
  @WhileLeader()
  run(term: Partial<Term>): unknown {
    return term;
  }

  @Cron('0 0 1 1 *')
  @WhileLeader()
  async wait({ signal }: Pick<Term, 'signal'>): Promise<unknown> {
    if (!signal.aborted) await once(signal, 'abort');
    return signal.reason;
  }
}

describe('a @WhileLeader() method that is called with a signal', () => {
  const providers = [Jobs];
  const { signal } = new AbortController();

  test('does not run on a follower, whatever it is given', async () => {
    const api = await startApi();
    const a = await leader(api, LONG, { providers });
    const b = await candidate(api, LONG, { providers });
    await b.follows(a.leadership.identity);
    for (const given of [{ signal }, { signal, fence: 1 }]) expect(await b.app.get(Jobs).run(given)).toBeUndefined();
  });

  test("gets the leader's fence, and a signal that the caller or the term's end aborts", async () => {
    const { app } = await leader(await startApi(), LONG, { providers });
    const jobs = app.get(Jobs);
    expect(await jobs.run({ signal, fence: 9 })).toMatchObject({ fence: 1 });
    const caller = new AbortController();
    const waits = [jobs.wait({ signal: caller.signal }), jobs.wait({ signal })];
    await new Promise(setImmediate);
    caller.abort('enough');
    expect(await waits[0]).toBe('enough');
    await app.close();
    expect(await waits[1]).toMatchObject({ code: 'LEADERSHIP_ENDED' });
  });

  test('shares the term of a task that passes it on, until that is over', async () => {
    const { app, leadership } = await leader(await startApi(), LONG, { providers });
    const jobs = app.get(Jobs);
    const over = await leadership.ifLeading((term) => {
      expect(jobs.run(term)).toBe(term);
      return term;
    });
    expect(await jobs.run(over!)).toBeUndefined();
  });

  test("with Kubernetes off takes a test's whole term, and no bare signal", async () => {
    const { app } = await boot({ imports: [LeaderModule.forRoot({ lease: 'jobs' })], providers });
    expect(await app.get(Jobs).run({ signal, fence: 9 })).toMatchObject({ fence: 9 });
    expect(await app.get(Jobs).run({ signal })).toBeUndefined();
  });
});

describe('outside a pod', () => {
  const election = () => LeaderModule.forRoot({ lease: 'jobs', standalone: true, election: LONG });
  const OUTSIDE_POD = 'NEST_CLOUD_KUBERNETES_LEADER_OUTSIDEPOD';

  test('a process that only reads the cluster stays out of the election, and says how to join', async () => {
    const api = await startApi();
    const { client } = api.options;
    const { app, logs } = await boot({ imports: [KubernetesModule.forRoot({ enabled: true, client }), election()] });
    expect(logs.join()).toContain('nest.cloud.kubernetes.leader.outside-pod');
    const pod = await leader(api);
    expect([app.get(Leadership).isLeader, specOf(api).holderIdentity]).toEqual([false, pod.leadership.identity]);
  });

  test.each(["the server's options", "the server's variables", 'being a pod'])('%s lets it compete', async (way) => {
    const api = await startApi({ tls: true });
    const imports = [election(), ...(way.endsWith('options') ? [KubernetesModule.forRoot(api.options)] : [])];
    const env = { "the server's variables": api.env, 'being a pod': asPodOf(api).env }[way];
    const { app, logs } = await boot({ imports, env });
    await eventually(() => expect(specOf(api)?.holderIdentity).toBe(app.get(Leadership).identity));
    expect(logs.filter((line) => line.startsWith('WARN'))).toEqual([]);
  });

  test("a variable overrides the connection's options", async () => {
    const imports = [KubernetesModule.forRoot((await startApi()).options), election()];
    const { logs } = await boot({ imports, env: { [OUTSIDE_POD]: 'false' } });
    expect(logs.join()).toContain('stays out of the election');
  });
});
