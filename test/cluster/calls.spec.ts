import { setTimeout as delay } from 'node:timers/promises';
import { beforeAll, expect, test } from '@jest/globals';
import { Contributions } from 'nest-cloud-kubernetes/core/internal';
import { DiscoveryModule } from 'nest-cloud-kubernetes/discovery';
import { get, post, ServiceClient, ServiceClientModule } from 'nest-cloud-kubernetes/http';
import { KubernetesModule } from 'nest-cloud-kubernetes/kubernetes';
import { LoadBalancerModule } from 'nest-cloud-kubernetes/loadbalancer';
import { afterTest, boot } from '../support/app.js';
import { eventually } from '../support/eventually.js';
import { deployFixture, describePods, useNamespace } from './support/harness.js';

const CALL_GAP_MS = 20;

@ServiceClient('shop')
class Shop {
  read = get('/pod', { responseType: 'text' });
  write = post('/pod', { responseType: 'text' });
}

/** Starts calls at a steady rate, however slowly they end. Each gives the name of its pod. */
function steadily(call: () => Promise<string>) {
  const answers: { at: number; pod: string }[] = [];
  const failures: string[] = [];
  const calls: Promise<unknown>[] = [];
  const ticker = setInterval(() => {
    const at = performance.now();
    const note = (pod: string) => answers.push({ at, pod });
    calls.push(call().then(note, (error) => failures.push(`${error.code}: ${error.message} ${error.cause ?? ''}`)));
  }, CALL_GAP_MS);
  const stop = async () => {
    clearInterval(ticker);
    await Promise.all(calls);
  };
  afterTest(stop);
  const podsSince = (since: number) => answers.filter(({ at }) => at >= since).map(({ pod }) => pod);
  /** Waits for this many answers to calls made from now on, and returns their pods. */
  const next = (count: number) => {
    const since = performance.now();
    return eventually(() => {
      expect(podsSince(since).length).toBeGreaterThanOrEqual(count);
      return podsSince(since);
    }, 90_000);
  };
  return { failures, podsSince, next, stop };
}

describePods('calls under steady load, with default settings', () => {
  const namespace = useNamespace();
  beforeAll(() => deployFixture(namespace, { name: 'shop', replicas: 2, readinessPath: '/health/readiness' }), 300_000);

  async function startLoad() {
    const rules = [{ verbs: ['get', 'list', 'watch'], resources: ['services', 'endpointslices'] }];
    const { options } = await namespace.serviceAccount('caller', rules);
    const imports = [
      KubernetesModule.forRoot(options),
      DiscoveryModule.forRoot(),
      LoadBalancerModule.forRoot(),
      ServiceClientModule.register([Shop]),
    ];
    const { app } = await boot({ imports });
    const shop = app.get(Shop);
    await eventually(() => shop.read(), 30_000);
    const traffic = () => app.get(Contributions).traffic.flatMap((read) => read());
    const [gets, posts] = [steadily(() => shop.read()), steadily(() => shop.write({ body: { order: 1 } }))];
    await gets.next(100);
    return { gets, posts, traffic };
  }

  test('three rollouts lose no request, of our client or of a plain fetch to the ClusterIP', async () => {
    const url = `http://${(await namespace.get('service', 'shop')).spec.clusterIP}/pod`;
    const plainly = (method: string) => async () => {
      const response = await fetch(url, { method, signal: AbortSignal.timeout(30_000) });
      if (!response.ok) throw new Error(`Status ${response.status}: ${await response.text()}`);
      return response.text();
    };
    await eventually(plainly('GET'), 60_000);
    const { gets, posts } = await startLoad();
    const loads = [gets, posts, steadily(plainly('GET')), steadily(plainly('POST'))];
    for (let rollout = 0; rollout < 3; rollout++) {
      await namespace.kubectl('rollout', 'restart', 'deployment/shop');
      await namespace.rolledOut('shop');
      await namespace.settled('shop', 2);
    }
    await gets.next(100);
    await Promise.all(loads.map(({ stop }) => stop()));
    expect(loads.map(({ failures }) => failures)).toEqual([[], [], [], []]);
    expect(new Set(gets.podsSince(0)).size).toBe(8);
  }, 600_000);

  test('after scaling from 2 to 4, the new pods get at least 40% of calls from 2 s after they are ready', async () => {
    const old = (await namespace.settled('shop', 2)).map(({ name }) => name);
    const { gets, posts } = await startLoad();
    await namespace.settled('shop', 4);
    await delay(2000);
    const pods = (await Promise.all([gets.next(500), posts.next(500)])).flat();
    expect(pods.filter((pod) => !old.includes(pod)).length / pods.length).toBeGreaterThanOrEqual(0.4);
    expect([gets.failures, posts.failures]).toEqual([[], []]);
  });

  test('a killed pod fails no GET, and only POSTs that it may have received', async () => {
    const [victim] = await namespace.settled('shop', 3);
    const { gets, posts, traffic } = await startLoad();
    await namespace.signal(victim!.name, 'SIGKILL');
    await eventually(async () => {
      expect(await namespace.pods('app=shop')).toContainEqual({ ...victim, restarts: victim!.restarts + 1 });
    }, 120_000);
    expect(await gets.next(300)).toContain(victim!.name);
    await Promise.all([gets.stop(), posts.stop()]);
    expect(gets.failures).toEqual([]);
    expect(posts.failures.filter((failure) => !failure.startsWith('CONNECTION_LOST'))).toEqual([]);
    expect(traffic().map(({ inFlight }) => inFlight)).toEqual([0, 0, 0]);
  });

  test('a frozen pod fails no GET', async () => {
    const [victim] = await namespace.settled('shop', 3);
    const { gets, traffic } = await startLoad();
    await namespace.signal(victim!.name, 'SIGSTOP');
    afterTest(() => namespace.signal(victim!.name, 'SIGCONT'));
    const frozenAt = performance.now();
    // Until the kubelet has noticed, only the balancer stands between the callers and this pod.
    await eventually(() => expect(traffic().filter(({ state }) => state !== 'draining')).toHaveLength(2), 120_000);
    await gets.stop();
    expect(gets.failures).toEqual([]);
    expect(gets.podsSince(frozenAt)).not.toContain(victim!.name);
  });
});
