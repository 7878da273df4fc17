import { expect, test } from '@jest/globals';
import { stringify } from 'yaml';
import { ADOPTED_MODULE, cli, lineOf } from '../support/cli.js';

const APP = ['check', '--app', ADOPTED_MODULE];
const object = (kind: string, name: string, rest: object) => ({ apiVersion: 'v1', kind, metadata: { name }, ...rest });
const deployment = (name: string, container: object, pod: object = {}) =>
  object('Deployment', name, {
    spec: { template: { spec: { serviceAccountName: 'app', containers: [{ name: 'app', ...container }], ...pod } } },
  });
const ACCESS = [
  object('Role', 'app', { rules: [{ apiGroups: [''], resources: ['*'], verbs: ['*'] }] }),
  object('RoleBinding', 'app', {
    roleRef: { kind: 'Role', name: 'app' },
    subjects: [{ kind: 'ServiceAccount', name: 'app' }],
  }),
];
const render = (...objects: object[]) => objects.map((each) => stringify(each)).join('---\n');

test("check says what is wrong with each workload's pod, with its object and line, and shows no Secret", async () => {
  const input = render(
    ...ACCESS,
    object('ConfigMap', 'adopted', { data: { WORKERS: '8' } }),
    object('ConfigMap', 'adopted-eu', { data: { 'application.yaml': 'pricing:\n  vat-rate: 19\n' } }),
    object('ConfigMap', 'local', { data: { 'application.yaml': 'a: 1\na: 2\n' } }),
    object('Secret', 'rates', { stringData: { rate: 'marker-rate' } }),
    deployment('fine', {}),
    deployment('eu', { env: [{ name: 'NEST_PROFILES_ACTIVE', value: 'eu,jobs' }] }),
    deployment('variable', {
      env: [{ name: 'PRICING_VATRATE', valueFrom: { secretKeyRef: { name: 'rates', key: 'rate' } } }],
    }),
    deployment('hasty', { envFrom: [{ configMapRef: { name: 'absent' } }] }, { terminationGracePeriodSeconds: 4 }),
    deployment('probed', {
      args: ['--server.port=8080'],
      livenessProbe: { httpGet: { port: 3000 } },
      readinessProbe: { httpGet: { port: 8080, path: '/actuator/health/readiness' } },
    }),
    deployment(
      'mounted',
      { volumeMounts: [{ name: 'v', mountPath: '/app/config' }] },
      { volumes: [{ name: 'v', configMap: { name: 'local' } }] },
    ),
  );
  const { stdout, code } = await cli([...APP, '-f', 'all.yaml', '--json'], { files: { 'all.yaml': input } });
  const found = (name: string, verdict = 'FAIL') =>
    JSON.parse(stdout)
      .find(({ title }: any) => title.startsWith(`Deployment default/${name},`))
      .findings.flatMap((finding: any) => (finding.verdict === verdict ? finding.message : []));
  const at = (text: string) => `all.yaml, line ${lineOf(input, text)}`;
  const holding = (...texts: string[]) => texts.map((text) => expect.stringContaining(text));

  expect([found('fine'), found('fine', 'note'), found('fine', 'warn')]).toEqual([
    [],
    holding('values are unknown: Secret default/adopted'),
    holding('"DB_PASSWORD" is required'),
  ]);
  expect(found('eu')).toEqual(
    holding(
      `adopted-eu in all.yaml (application.yaml), line ${lineOf(input, 'vat-rate: 19')}`,
      'leases (jobs)',
      'create leases',
    ),
  );
  expect(found('variable')).toEqual(
    holding(`PRICING_VATRATE, from Secret default/rates in ${at('marker-rate')}): must be a number`),
  );
  expect(found('hasty')).toEqual(holding('no ConfigMap default/absent', `4 s (${at('terminationGrace')})`));
  expect(found('probed')).toEqual(holding('asks port 3000', 'Use /health/readiness'));
  expect(found('mounted')).toEqual(
    holding(`default/local in all.yaml (application.yaml), line ${lineOf(input, 'a: 2')}`),
  );
  expect([stdout.includes('marker'), code]).toEqual([false, 1]);
});

test.each([
  ['kind: Service\n', 'holds no Deployment'],
  ['kind: Service\n---\nkind: Secret\ndata: [marker\n', 'the input, line 4'],
])('check refuses %j', async (input, reason) => {
  const { stderr, code } = await cli(APP, { input });
  expect([stderr.includes('marker'), stderr, code]).toEqual([false, expect.stringContaining(reason), 2]);
});
