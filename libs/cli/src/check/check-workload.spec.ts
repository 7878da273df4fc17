import { expect, test } from '@jest/globals';
import { ConfigModule } from '@nestjs/config';
import { ConfigMapModule, EarlyReads, withEnvironment } from 'nest-cloud-kubernetes/config/internal';
import { BootEnvironment, folderOnDisk } from 'nest-cloud-kubernetes/environment/internal';
import { moduleOf, useProcess } from '../../../../test/support/app.js';
import { inspectModules } from '../app/inspect-modules.js';
import { Report } from '../doctor/report.js';
import { checkWorkload } from './check-workload.js';
import { Manifests } from './manifests.js';
import { PodView } from './pod-view.js';
import { selectWorkloads } from './workloads.js';

/** The findings for an app with these imports, whose Secret "db" is not in the input. */
async function findings(imports: () => any[], container: object): Promise<string> {
  const folder = folderOnDisk(useProcess({}));
  const manifests = new Manifests('default');
  const items = [
    { kind: 'ConfigMap', metadata: { name: 'app' }, data: { DB_HOST: 'pg' } },
    { kind: 'Secret', metadata: { name: 'keys' }, stringData: { PIN: 'x9y7', ACCOUNT: 'marker-that-is-long' } },
    { kind: 'Pod', metadata: { name: 'app' }, spec: { containers: [{ name: 'app', ...container }] } },
  ];
  manifests.read('all.json', JSON.stringify({ kind: 'List', items }));
  const workload = selectWorkloads(manifests, [], undefined).chosen[0]!;
  const pod = new PodView(workload, manifests, { variables: new Map(), workingDir: '/app' });
  process.env = Object.fromEntries(pod.variables);
  const sources = ConfigMapModule.forRoot({ name: 'app', secrets: ['db'] });
  const modules = await inspectModules(moduleOf({ imports: [...imports(), sources] }));
  EarlyReads.stop();
  const report = new Report();
  report.section('Pod');
  const boot = new BootEnvironment(report, { variables: pod.variables, args: [], folder });
  await checkWorkload({ workload, pod, boot, report }, modules, manifests);
  return report.text;
}

test("an early read of a ConfigMap's key fails, unless an unknown Secret may set that variable", async () => {
  const imports = () => [
    withEnvironment(ConfigModule),
    moduleOf({ providers: [{ provide: 'db', useValue: [process.env.DB_HOST] }] }),
  ];
  expect(await findings(imports, {})).toMatch(/FAIL +The app or a library has read/);
  expect(await findings(imports, { envFrom: [{ secretRef: { name: 'absent' } }] })).toMatch(
    /warn +The app or a library has read/,
  );
});

test("a validator's message shows no short value of a Secret that the pod has as variables, and no part of one", async () => {
  const validate = ({ PIN, ACCOUNT }: Record<string, string>) => {
    throw new Error(`PIN is "${PIN}", and "${ACCOUNT!.slice(0, 10)}"... is not valid JSON`);
  };
  const text = await findings(() => [withEnvironment(ConfigModule, { validate })], {
    envFrom: [{ secretRef: { name: 'keys' } }],
  });
  expect(text).toContain('PIN is "******", and "******"... is not valid JSON');
});
