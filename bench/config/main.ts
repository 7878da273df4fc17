import { ConfigService } from '@nestjs/config';
import { load } from 'js-yaml';
import { ConfigMapModule, defineConfig, Environment, type LiveConfig } from 'nest-cloud-kubernetes/config';
import { KubernetesModule } from 'nest-cloud-kubernetes/kubernetes';
import { EmbeddedApiServer } from 'nest-cloud-kubernetes/testing';
import { firstValueFrom, timeout } from 'rxjs';
import { parse } from 'yaml';
import { z } from 'zod';
import { enterLab } from '../../test/cluster/support/lab.js';
import { TestNamespace } from '../../test/cluster/support/namespace.js';
import { applicationOf } from '../application.js';
import { PlainApi } from '../plain-api.js';
import { median, progress, report } from '../report.js';

await enterLab();
const [READS, RUNS] = process.env.BENCH_SMOKE ? [1000, 1] : [2_000_000, 7];
const Tenant = z.object({ rateLimit: z.number(), enabled: z.boolean(), url: z.string(), regions: z.array(z.string()) });
const Tenants = defineConfig('tenants', z.record(z.string(), Tenant));

/** Five keys and about 130 bytes for each tenant. Every rate limit differs from one `version` to the next. */
function tenantsYaml(count: number, version = 0): string {
  const tenant = (i: number): string =>
    `  tenant-${i}:\n    rate-limit: ${i + version}\n    enabled: true\n    url: https://t${i}.example.com/api\n    regions:\n      - eu\n      - us\n`;
  return `tenants:\n${Array.from({ length: count }, (_, i) => tenant(i)).join('')}`;
}

async function medianMs(work: (run: number) => unknown): Promise<number> {
  const samples: number[] = [];
  for (let run = 1; run <= RUNS; run++) {
    const startedAt = performance.now();
    await work(run);
    samples.push(performance.now() - startedAt);
  }
  return median(samples);
}

async function nanosecondsPerRead(read: (i: number) => unknown): Promise<number> {
  const ms = await medianMs(() => {
    for (let i = 0; i < READS; i++) if (read(i) === undefined) throw new Error('A read found nothing.');
  });
  return (ms * 1e6) / READS;
}

async function withTenants<T>(
  count: number,
  work: (environment: Environment, api: EmbeddedApiServer, live: LiveConfig<typeof Tenants>) => Promise<T>,
): Promise<T> {
  const api = await EmbeddedApiServer.start();
  api.setConfigMap('app', { 'application.yaml': tenantsYaml(count) });
  const app = await applicationOf(
    KubernetesModule.forRoot(api.options),
    ConfigMapModule.forRoot({ name: 'app', schemas: [Tenants], reload: false }),
  );
  const result = await work(app.get(Environment), api, app.get(Tenants.token));
  await app.close();
  await api.close();
  return result;
}

function measureReads(count: number): Promise<void> {
  return withTenants(count, async (environment, _api, live) => {
    const service = new ConfigService(parse(tenantsYaml(count)) as Record<string, unknown>);
    const keys = Array.from({ length: count }, (_, i) => `tenants.tenant-${i}.rate-limit`);
    const keyAt = (i: number): string => keys[(i * 7919) % count] ?? '';
    const peer = {
      unit: 'ns',
      peer: 'ConfigService.get',
      theirs: await nanosecondsPerRead((i) => service.get(keyAt(i))),
    };
    const number = z.number();
    report({
      ...peer,
      name: `get among ${count * 5} keys`,
      ours: await nanosecondsPerRead((i) => environment.get(keyAt(i))),
      atMost: 0.5,
    });
    report({
      ...peer,
      name: `get with a schema among ${count * 5} keys`,
      ours: await nanosecondsPerRead((i) => environment.get(keyAt(i), number)),
    });
    const plain = { value: live.value };
    report({
      name: '.value',
      unit: 'ns',
      ours: await nanosecondsPerRead(() => live.value),
      peer: 'a plain property',
      theirs: await nanosecondsPerRead(() => plain.value),
    });
  });
}

/** Fetching, parsing, binding, validating and comparing an edit of every tenant. */
function reloadMs(count: number): Promise<number> {
  return withTenants(count, (environment, api) => {
    const versions = Array.from({ length: RUNS + 1 }, (_, version) => tenantsYaml(count, version));
    return medianMs(async (run) => {
      api.setConfigMap('app', { 'application.yaml': versions[run] ?? '' });
      if ((await environment.refresh()).length !== count) throw new Error('The edit did not arrive.');
    });
  });
}

async function measureSize(): Promise<void> {
  const count = 8000;
  const text = tenantsYaml(count);
  const ours = await reloadMs(count);
  const name = `reloading ${(text.length / 2 ** 20).toFixed(1)} MiB, ${count * 5} keys`;
  // Its check of unique keys is quadratic, and would flatter us.
  report({
    name,
    unit: 'ms',
    ours,
    peer: 'yaml.parse',
    theirs: await medianMs(() => parse(text, { uniqueKeys: false })),
    atMost: 1.5,
  });
  report({ name, unit: 'ms', ours, peer: "js-yaml's load", theirs: await medianMs(() => load(text)) });
  report({ name, unit: 'ms', ours, peer: 'a tenth of the keys', theirs: await reloadMs(count / 10), atMost: 12 });
}

async function measureEdit(): Promise<void> {
  const { options } = await (await new TestNamespace().create()).admin();
  const api = new PlainApi(options.client);
  const configMap = (version: number): object => ({
    metadata: { name: 'app' },
    data: { 'application.yaml': tenantsYaml(10, version) },
  });
  await api.send('POST', 'configmaps', configMap(0));
  const app = await applicationOf(
    KubernetesModule.forRoot(options),
    ConfigMapModule.forRoot({ name: 'app', schemas: [Tenants] }),
  );
  const { changes } = app.get<LiveConfig<typeof Tenants>>(Tenants.token);
  const ours = await medianMs((run) =>
    Promise.all([firstValueFrom(changes.pipe(timeout(10_000))), api.send('PUT', 'configmaps/app', configMap(run))]),
  );
  report({
    name: 'from an edit to the value, on the real API server',
    unit: 'ms',
    ours,
    peer: 'allowed',
    theirs: 250,
    atMost: 1,
  });
  await app.close();
  api.close();
}

progress('reads');
await measureReads(10);
await measureReads(2000);
progress('reloads');
await measureSize();
await measureEdit();
