import { execFileSync } from 'node:child_process';
import { resolve } from 'node:path';
import { dump } from 'js-yaml';
import { report } from '../report.js';
import { medianMs, tenantsText } from './tenants.js';

const CLI = resolve(import.meta.dirname, '../../esm/cli/src/main.js');
const APP = resolve(import.meta.dirname, '../../test/cluster/fixtures/adopted.module.js');

/** Five manifests for each namespace, all of which `check` has to read and boot. */
function manifests(namespaces: number): string {
  const inNamespace = (namespace: string): object[] =>
    [
      { kind: 'ConfigMap', data: { WORKERS: '8', 'application.yaml': tenantsText(10) } },
      { kind: 'Secret', stringData: { DB_PASSWORD: 'password' } },
      { kind: 'Role', rules: [{ apiGroups: [''], resources: ['*'], verbs: ['*'] }] },
      {
        kind: 'RoleBinding',
        roleRef: { kind: 'Role', name: 'adopted' },
        subjects: [{ kind: 'ServiceAccount', name: 'default' }],
      },
      { kind: 'Deployment', spec: { template: { spec: { containers: [{ name: 'app', image: 'adopted:1' }] } } } },
    ].map((object) => ({ ...object, metadata: { name: 'adopted', namespace } }));
  return Array.from({ length: namespaces }, (_, i) => inNamespace(`shop-${i}`).map((each) => dump(each)))
    .flat()
    .join('---\n');
}

export async function measureCheck(): Promise<void> {
  const checkMs = (input: string): Promise<number> =>
    medianMs(() => execFileSync(process.execPath, [CLI, 'check', '--app', APP], { input }));
  const [ours, theirs] = [await checkMs(manifests(100)), await checkMs(manifests(1))];
  report({ name: 'check on 500 manifests, 100 of them workloads', unit: 'ms', ours, peer: 'on 5', theirs });
}
