import { join } from 'node:path';
import { DiscoveryClient, DiscoveryModule } from 'nest-cloud-kubernetes/discovery';
import { KubernetesModule } from 'nest-cloud-kubernetes/kubernetes';
import { filter, firstValueFrom, timeout } from 'rxjs';
import { output } from '../../test/cluster/support/commands.js';
import { enterLab } from '../../test/cluster/support/lab.js';
import { TestNamespace } from '../../test/cluster/support/namespace.js';
import { applicationOf } from '../application.js';
import { PlainApi } from '../plain-api.js';
import { median, progress, report } from '../report.js';
import { measureChanges } from './changes.js';
import { createFleet, serviceName, sliceOf } from './fleet.js';

await enterLab();
const [SERVICES, RUNS] = process.env.BENCH_SMOKE ? [250, 1] : [5000, 9];
const { options, env } = await (await new TestNamespace().create()).admin();
const api = new PlainApi(options.client);

interface Cost {
  ms: number;
  mb: number;
}

/** Medians of fresh processes, taken in turns. */
async function coldStarts<C extends string>(
  contenders: C[],
  service: string,
  endpoints: number,
): Promise<Record<C, Cost>> {
  const runs = contenders.map(() => [] as Cost[]);
  for (let run = 0; run < RUNS; run++) {
    for (const [i, contender] of contenders.entries()) {
      const args = ['--expose-gc', join(import.meta.dirname, 'cold-start.js'), contender, service];
      const result = JSON.parse(
        await output(process.execPath, args, { env: { ...env, BENCH_CLIENT: JSON.stringify(options.client) } }),
      ) as Cost & { endpoints: number };
      if (result.endpoints !== endpoints)
        throw new Error(`${contender} found ${result.endpoints} endpoints, not ${endpoints}.`);
      runs[i]?.push(result);
    }
  }
  const medians = runs.map((costs) => ({
    ms: median(costs.map(({ ms }) => ms)),
    mb: median(costs.map(({ mb }) => mb)),
  }));
  return Object.fromEntries(contenders.map((contender, i) => [contender, medians[i]])) as Record<C, Cost>;
}

async function measureColdStarts(): Promise<void> {
  const one = await coldStarts(['ours', 'informer'], serviceName(123), 10);
  const name = `one service of ${SERVICES}`;
  compare(name, 'ms', one.ours, 'informer', one.informer, 0.2);
  compare(`${name}, heap`, 'mb', one.ours, 'informer', one.informer, 0.2);

  const { ours, plain, inTurn, informer } = await coldStarts(
    ['ours', 'plain', 'inTurn', 'informer'],
    '',
    SERVICES * 10,
  );
  const all = `all ${SERVICES} services`;
  compare(all, 'ms', ours, 'list and JSON.parse', plain, 1.3);
  compare(all, 'ms', ours, 'the names, then the instances alone', inTurn);
  compare(all, 'ms', ours, 'informer', informer);
  compare(`${all}, heap`, 'mb', ours, 'informer', informer, 1 / 3);
  compare(`${all}, heap`, 'mb', ours, 'the instances alone', inTurn);
}

function compare(name: string, measure: keyof Cost, ours: Cost, peer: string, theirs: Cost, atMost?: number): void {
  report({ name, unit: measure === 'ms' ? 'ms' : 'MB', ours: ours[measure], peer, theirs: theirs[measure], atMost });
}

async function measureFollowing(discovery: DiscoveryClient): Promise<void> {
  const sockets = (): Promise<number> =>
    output('ss', ['-Htnp', 'state', 'established', 'dport', '6443']).then(
      (lines) => lines.split(`pid=${process.pid},`).length - 1,
    );
  const names = Array.from({ length: 200 }, (_, i) => serviceName(i));
  const before = await sockets();
  for (const name of names) await discovery.getInstances(name);
  const connections = (await sockets()) - before;
  for (const [i, name] of names.entries()) {
    const arrived = firstValueFrom(
      discovery.watch(name).pipe(
        filter(({ length }) => length === 9),
        timeout(10_000),
      ),
    );
    await api.send('PUT', `endpointslices/${name}`, sliceOf(name, name, i, 9));
    await arrived;
  }
  report({
    name: 'following 200 services, with a change to each',
    unit: 'connections',
    ours: connections,
    peer: 'allowed',
    theirs: 5,
    atMost: 1,
  });
}

async function measureWarmLookup(discovery: DiscoveryClient): Promise<void> {
  const name = serviceName(7);
  const floor = new Map([[name, discovery.getInstances(name)]]);
  const time = async (lookUp: () => Promise<unknown> | undefined): Promise<number> => {
    const startedAt = performance.now();
    for (let i = 0; i < 1_000_000; i++) await lookUp();
    return performance.now() - startedAt;
  };
  report({
    name: 'a warm look-up',
    unit: 'ns',
    ours: await time(() => discovery.getInstances(name)),
    peer: 'a promise from a Map',
    theirs: await time(() => floor.get(name)),
  });
}

progress(`creating ${SERVICES} services`);
await createFleet(api, SERVICES);
api.close();
progress('cold starts');
await measureColdStarts();
progress('following');
const app = await applicationOf(KubernetesModule.forRoot(options), DiscoveryModule.forRoot());
await measureFollowing(app.get(DiscoveryClient));
await measureWarmLookup(app.get(DiscoveryClient));
await measureChanges(api, app.get(DiscoveryClient), 1, 10);
await measureChanges(api, app.get(DiscoveryClient), 50, 100);
await app.close();
api.close();
