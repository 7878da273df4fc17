import { ConfigService } from '@nestjs/config';
import { load } from 'js-yaml';
import { ConfigMapModule, type LiveConfig } from 'nest-cloud-kubernetes/config';
import { KubernetesModule } from 'nest-cloud-kubernetes/kubernetes';
import { firstValueFrom, timeout } from 'rxjs';
import { z } from 'zod';
import { enterLab } from '../../test/cluster/support/lab.js';
import { TestNamespace } from '../../test/cluster/support/namespace.js';
import { applicationOf } from '../application.js';
import { PlainApi } from '../plain-api.js';
import { progress, report } from '../report.js';
import { measureCheck } from './check.js';
import { measureMounts, measureSmallEdits } from './edits.js';
import { measureReloads } from './reloads.js';
import { medianMs, Tenants, tenantsText, withTenants } from './tenants.js';

await enterLab();
const READS = process.env.BENCH_SMOKE ? 1000 : 2_000_000;

async function nanosecondsPerRead(read: (i: number) => unknown): Promise<number> {
  const ms = await medianMs(() => {
    for (let i = 0; i < READS; i++) if (read(i) === undefined) throw new Error('A read found nothing.');
  });
  return (ms * 1e6) / READS;
}

function measureReads(count: number): Promise<void> {
  return withTenants(count, async (environment, _api, live) => {
    const service = new ConfigService(load(tenantsText(count)) as Record<string, unknown>);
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

async function measureEdit(): Promise<void> {
  const { options } = await (await new TestNamespace().create()).admin();
  const api = new PlainApi(options.client);
  const configMap = (version: number): object => ({
    metadata: { name: 'app' },
    data: { 'application.yaml': tenantsText(10, version) },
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
await measureReloads();
await measureSmallEdits();
await measureMounts();
await measureEdit();
progress('check');
await measureCheck();
