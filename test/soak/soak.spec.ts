import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { apiServer, deployFixture, describePods, type PodSummary, useNamespace } from '../cluster/support/harness.js';
import { hadOneLeaderAtATime, startWitness } from '../cluster/support/witness.js';
import { exitsOf } from '../cluster/support/exits.js';
import { LOSSLESS, startWorkshop } from '../cluster/support/workshop.js';
import { afterTest } from '../support/app.js';
import { eventually } from '../support/eventually.js';
import { weighHeap } from './heap.js';

const SOAK_MS = Number(process.env.SOAK_MINUTES ?? 10) * 60_000;
const WARM_UP_MS = 30_000;
// V8's own tables still grow a little after the warm-up. A leak of 6 bytes a call would exceed this.
const HEAP_ALLOWANCE_MB = 0.5;
const READ = ['get', 'list', 'watch'];
const say = (line: string) => process.stdout.write(`${line}\n`);

async function ask({ ip }: PodSummary, path: string, method = 'GET') {
  const response = await fetch(`http://${ip}:8080${path}`, {
    method,
    headers: { connection: 'close' },
    signal: AbortSignal.timeout(45_000),
  });
  const text = await response.text();
  if (!response.ok) throw new Error(`${path} gave ${response.status}: ${text}`);
  return text && JSON.parse(text);
}

describePods('a soak', () => {
  const namespace = useNamespace();
  const edit = (text: string) =>
    namespace.apply({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'caller' },
      data: { 'application.yaml': text },
    });

  async function deploy(witness: string) {
    const readinessPath = '/health/readiness';
    const leases = [{ resources: ['leases'], verbs: [...READ, 'create', 'update'] }];
    await edit('edit.number: 0');
    await deployFixture(namespace, {
      name: 'server',
      program: 'soak-server',
      replicas: 3,
      readinessPath,
      rules: leases,
      env: { WITNESS: witness },
    });
    const [caller] = await deployFixture(namespace, {
      name: 'caller',
      program: 'soak-caller',
      readinessPath,
      rules: [{ resources: ['services', 'endpointslices', 'configmaps'], verbs: READ }],
    });
    return caller;
  }

  /** With the load stopped, and once idle connections have had time to close. */
  async function atRest(caller: PodSummary) {
    await ask(caller, '/stop', 'POST');
    await delay(10_000);
    return { ...(await ask(caller, '/vitals')), ...weighHeap(await ask(caller, '/heap')) };
  }

  function faults(caller: PodSummary, leader: () => string): Record<string, () => Promise<unknown>> {
    let number = 0;
    const config = (expected: object) =>
      eventually(async () => expect((await ask(caller, '/vitals')).config).toMatchObject(expected), 20_000);
    const outage = (fault: 'kill' | 'freeze') => async () => {
      const pods = [caller, ...(await namespace.pods('app=server'))];
      await apiServer[fault]();
      for (let second = 0; second < 15; second++) {
        await Promise.all([
          delay(1000),
          ...pods.flatMap((pod) => ['liveness', 'readiness', 'startup'].map((probe) => ask(pod, `/health/${probe}`))),
        ]);
      }
      await apiServer.restore();
    };
    return {
      'a rollout': async () => {
        await namespace.kubectl('rollout', 'restart', 'deployment/server');
        await namespace.rolledOut('server');
      },
      'a rollout of the workshop': async () => {
        await namespace.kubectl('rollout', 'restart', 'deployment/workshop');
        await namespace.rolledOut('workshop');
        await exitsOf(namespace, 'workshop');
      },
      'bad edits, then a good one': async () => {
        for (const bad of ['edit.number: many', 'edit: [']) {
          await edit(bad);
          await config({ number, stale: true });
        }
        // The balancer's and discovery's own settings change too, which rebuilds their pools and watches.
        number++;
        await edit(
          `edit.number: ${number}\nnest.cloud.loadbalancer.timeouts.idle: ${60 + number}s\nnest.cloud.kubernetes.discovery.metadata.labels-prefix: l${number}.`,
        );
        await config({ number, stale: false });
      },
      'the leader is killed': async () => {
        await namespace.signal(leader(), 'SIGKILL');
        await delay(5000);
      },
      'the API server restarts': outage('kill'),
      'scaling to 5': () => namespace.settled('server', 5),
      'the leader freezes': async () => {
        const pod = leader();
        await namespace.signal(pod, 'SIGSTOP');
        await delay(20_000);
        await namespace.signal(pod, 'SIGCONT');
      },
      'the API server freezes': outage('freeze'),
    };
  }

  test(
    'steady load outlasts every fault, and nothing leaks',
    async () => {
      afterTest(apiServer.restore);
      const witness = await startWitness();
      const caller = await deploy(witness.url);
      // One pod of the app with every kind of work is never replaced, so that a leak in it would show.
      const workshop = await startWorkshop(namespace);
      const hosts = [await workshop.deploy('workshop', 'ours', 1), await workshop.deploy('steady', 'ours', 1)];
      const [steady] = await namespace.pods('app=steady');
      await ask(caller, '/start', 'POST');
      const endWarmUp = await workshop.load(hosts);
      await delay(WARM_UP_MS);
      await endWarmUp();
      const before = await atRest(caller);
      const steadyBefore = weighHeap(await ask(steady, '/heap'));

      await ask(caller, '/start', 'POST');
      const endWork = await workshop.load(hosts);
      const startedAt = Date.now();
      const steps = Object.entries(faults(caller, () => witness.all('work').at(-1)!.pod));
      for (let step = 0; Date.now() - startedAt < SOAK_MS; step++) {
        const [name, cause] = steps[step % steps.length];
        say(`${Math.round((Date.now() - startedAt) / 1000)} s: ${name}`);
        await cause();
        await namespace.settled('server', 3);
        const settledAt = Date.now();
        await eventually(() => expect(witness.all('work').at(-1)?.at).toBeGreaterThan(settledAt), 60_000);
      }
      const outcome = await endWork();
      const after = await atRest(caller);
      const steadyAfter = weighHeap(await ask(steady, '/heap'));
      say(
        `The workshop: ${JSON.stringify(outcome)}; dataMb ${steadyBefore.dataMb} before, ${steadyAfter.dataMb} after`,
      );

      const posts = witness.all('post').map(({ id }) => id);
      const work = witness.all('work');
      for (const key of ['dataMb', 'codeMb', 'sockets', 'watches'])
        say(`${key}: ${before[key]} before, ${after[key]} after`);
      say(
        `${after.GET.sent} GETs, ${after.GET.failures.length} failed; ${after.POST.sent} POSTs, ${after.POST.failures.length} failed`,
      );
      say(
        `${new Set(work.map(({ fence }) => fence)).size} terms of leadership; ${after.config.refusals} edits refused`,
      );

      // If Kubernetes itself declared the pods unready, this says why.
      const { items: events } = await namespace.get('events', '--field-selector=type=Warning');
      say(`Kubernetes warned of: ${[...new Set(events.map(({ reason }: any) => reason))].join(', ') || 'nothing'}`);

      expect(after.GET.failures).toEqual([]);
      expect(new Set(posts).size).toBe(posts.length);
      expect(posts.length).toBeGreaterThanOrEqual((after.POST.sent - after.POST.failures.length) * 0.99);
      // Only a POST that a killed or frozen pod may have received can fail.
      expect(after.POST.failures.filter((failure: string) => !/^(CONNECTION_LOST|CALL_TIMEOUT)/.test(failure))).toEqual(
        [],
      );
      expect(hadOneLeaderAtATime(work)).toBe(true);
      expect(await namespace.pods('app=caller')).toEqual([caller]);
      expect([after.sockets, after.watches]).toEqual([before.sockets, before.watches]);
      expect(after.dataMb - before.dataMb).toBeLessThan(HEAP_ALLOWANCE_MB);

      expect(outcome).toEqual(LOSSLESS);
      expect(new Set((await exitsOf(namespace, 'workshop')).map(({ exitCode }) => exitCode))).toEqual(new Set([0]));
      expect(steadyAfter.dataMb - steadyBefore.dataMb).toBeLessThan(HEAP_ALLOWANCE_MB);
    },
    SOAK_MS + 600_000,
  );
});
