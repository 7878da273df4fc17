import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { describe, expect, jest, test } from '@jest/globals';
import { startApi } from '../../libs/leader/test/candidates.js';
import { cli, objectsIn, ORDERS_MODULE } from '../support/cli.js';

jest.setTimeout(120_000);
const NAMED = '--nest.application.name=orders';
const K8S = '--nest.cloud.kubernetes';

const sample = (app: string) => [
  '--app',
  resolve(`dist/apps/${app}/src/app.module.js`),
  '--dir',
  resolve(`apps/${app}`),
];

/** Each rule of each Role, as one line. */
function rulesIn(yaml: string) {
  return objectsIn(yaml).flatMap(({ kind, metadata, rules = [] }) =>
    rules.map(({ resources, resourceNames = '*', verbs }: any) =>
      [metadata.namespace ?? kind, resources, resourceNames, verbs].join(' '),
    ),
  );
}

describe('rbac', () => {
  test.each([
    ['provider', 'provider', []],
    ['consumer', 'consumer', []],
    ['job', 'job', []],
    ['registry', 'eureka', ['--service-account=eureka']],
  ])("prints the %s sample's manifests", async (app, folder, args) => {
    const manifests = objectsIn(readFileSync(`k8s/${folder}/rbac.yaml`, 'utf8'));
    const { stdout, stderr } = await cli(['rbac', ...sample(app), ...args]);
    expect([stderr, ...objectsIn(stdout)]).toEqual(['', ...manifests]);
  });

  test("takes the modules and options that a pod would have from the app's code, without starting it", async () => {
    const { code, stdout, stderr } = await cli(['rbac', '--app', ORDERS_MODULE, NAMED]);
    expect(rulesIn(stdout)).toEqual([
      'Role secrets orders-db,orders-db-kubernetes get,list,watch',
      'Role configmaps orders,orders-kubernetes get,list,watch',
      'Role events * create',
      'Role services * get,list,watch',
      'Role endpointslices * get,list,watch',
      'Role leases orders-lock get,list,watch,update',
      'Role leases * create',
    ]);
    expect([code, stderr]).toEqual([0, 'The module is loading\n']);
  });

  test.each([
    [[], []],
    [['--management.server.port=8081'], ['Role pods * get']],
    [['--management.endpoint.health.show-details=always'], ['Role pods * get']],
    [['--management.server.port=8081', '--management.endpoint.health.show-details=never'], []],
    [['--management.server.port=8081', '--management.health.kubernetes.enabled=false'], []],
  ])('lets HealthModule read the pod only where its details show: %j', async (args, rules) => {
    const { code, stdout } = await cli(['rbac', '--modules=health', NAMED, ...args]);
    expect([code, rulesIn(stdout)]).toEqual([0, rules]);
  });

  test('with --local, leaves out what only a pod has', async () => {
    const { stdout } = await cli(['rbac', '--app', ORDERS_MODULE, '--local', NAMED]);
    expect(stdout).toContain('[orders, orders-default]');
    expect(stdout).not.toContain('leases');
  });

  test('says so when options need providers, and builds none', async () => {
    const { stderr } = await cli(['rbac', '--app', `${ORDERS_MODULE}#InjectingModule`, NAMED]);
    expect(stderr).toContain('The options of DiscoveryModule come from providers');
    expect(stderr).not.toContain('The database is open');
  });

  test('reads files, variables and arguments, and reaches into other namespaces', async () => {
    const files = {
      'application.properties': 'spring.application.name=no\nspring.cloud.kubernetes.leader.election.enabled=true',
      'config/application-kubernetes.yaml': 'nest.cloud.kubernetes.secrets: { namespace: vault, labels: { a: b } }',
      'application-default.yaml': 'nest.cloud.kubernetes.config.name: laptop',
    };
    const env = { NEST_CLOUD_KUBERNETES_DISCOVERY_ALLNAMESPACES: 'true' };
    const { stdout } = await cli(['rbac', '-n', 'shop', `${K8S}.discovery.address-mode=service`], { files, env });
    expect(rulesIn(stdout)).toEqual([
      'vault secrets * get,list,watch',
      'vault events * create',
      'shop configmaps no,no-kubernetes get,list,watch',
      'shop events * create',
      'shop leases no get,list,watch,update',
      'shop leases * create',
      'ClusterRole services * get,list,watch',
    ]);
    expect(objectsIn(stdout).at(-1)).toMatchObject({
      kind: 'ClusterRoleBinding',
      roleRef: { kind: 'ClusterRole', name: 'shop:no' },
      subjects: [{ name: 'no', namespace: 'shop' }],
    });
  });

  test.each([
    [[], /Name one command/],
    [['rbac', '--namespce=shop'], /Unknown option '--namespce'/],
    [['rbac'], /Give --service-account NAME/],
    [['rbac', NAMED, `${K8S}.discovery.namespaces=a,b`], /Give --namespace NAME/],
    [['rbac', NAMED, `${K8S}.discovery.all-namespaces=perhaps`], /all-namespaces/],
    [['rbac', '--modules=profile'], /--modules takes config, discovery, health, leader/],
    [['rbac', '--app=dist/main.js'], /would start the app/],
    [['rbac', '--app=missing.js'], /Cannot load .*missing.js/],
    [['rbac', `--app=${ORDERS_MODULE}#DatabaseModule`], /imports no module of this copy/],
  ])('refuses %j, and prints no manifest', async (args, message) => {
    expect(await cli(args)).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
  });
});

describe('doctor', () => {
  const DOCTOR = ['doctor', '--app', ORDERS_MODULE, '--service', 'catalog', NAMED];

  async function healthyCluster() {
    const api = await startApi();
    api.setConfigMap('orders', { 'pricing.vat-rate': '0.2' });
    api.setSecret('orders-db', { password: 'marker-value' });
    api.addInstance('catalog', { port: 3001 });
    return api;
  }

  test('passes an app that has what it needs, and only reads', async () => {
    const api = await healthyCluster();
    const { code, stdout } = await cli([...DOCTOR, `${K8S}.config.paths=/etc/orders`], { env: api.env });
    expect(stdout).toContain('catalog: 1 of 1 ready');
    expect(stdout).toContain("fit 1 of the app's 1 schemas");
    expect(stdout).toContain('The mount /etc/orders can be checked only in the pod');
    expect(stdout).toContain('Failures: 0. Warnings: 0.');
    expect(code).toBe(0);
    const writes = api.requests.filter(({ verb }) => !['get', 'list', 'watch'].includes(verb));
    expect(new Set(writes.map(({ resource }) => resource))).toEqual(new Set(['selfsubjectaccessreviews']));
  });

  test('names every fault in one run', async () => {
    const api = await startApi();
    api.addService('math');
    api.faults.allow([
      { resources: ['configmaps', 'services', 'endpointslices', 'leases'], verbs: ['get', 'list', 'watch'] },
    ]);
    const { code, stdout } = await cli([...DOCTOR, '--service=math:grpc'], { env: api.env });
    expect(stdout).toContain('FAIL  math: The Service default/math has no port "grpc"');
    expect(stdout).toContain('FAIL  There is no ConfigMap default/orders. Create it');
    expect(stdout).toContain('FAIL  Cannot read the Secret default/orders-db.');
    expect(stdout).toContain('resources: ["leases"], resourceNames: ["orders-lock"], verbs: ["update"]');
    expect(stdout).toMatch(/FAIL {2}catalog: .*Service/);
    expect(code).toBe(1);
  });

  test('takes settings from ConfigMaps into account, and shows no value of a Secret', async () => {
    const api = await healthyCluster();
    api.setConfigMap('orders', { 'nest.cloud.kubernetes.discovery.all-namespaces': 'true' });
    api.setSecret('orders-db', { 'pricing.vat-rate': 'marker-value' });
    const { stdout, stderr } = await cli(DOCTOR, { env: api.env });
    expect(stdout).toContain('May get, list, watch services across the cluster');
    expect(stdout).toMatch(/FAIL .*\n.*pricing.vat-rate \(Secret/);
    expect(stdout + stderr).not.toContain('marker-value');
  });

  test("only warns of a missing value, which the pod's variables may supply", async () => {
    const api = await healthyCluster();
    api.setConfigMap('orders', {});
    const { stdout, code } = await cli(DOCTOR, { env: api.env });
    expect([stdout, code]).toEqual([expect.stringMatching(/warn .*\n.*pricing.vat-rate \(not set/), 0]);
  });

  test("finds the services of an app's declarative clients", async () => {
    const api = await startApi();
    api.addInstance('provider', { port: 3001, ready: false });
    expect((await cli(['doctor', ...sample('consumer')], { env: api.env })).stdout).toMatch(
      /FAIL {2}provider: .*ready/,
    );
  });

  test('only warns when the pod cannot be read for the health details', async () => {
    const api = await startApi();
    api.faults.allow([]);
    const args = ['doctor', '--modules=health', '--management.server.port=8081', NAMED];
    expect(await cli(args, { env: api.env })).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/warn {2}May not get pods/),
    });
  });

  test('reports an API server that is down', async () => {
    const api = await startApi();
    await api.stop();
    expect(await cli(DOCTOR, { env: api.env })).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('out of reach'),
    });
  });

  test("asks the kubeconfig's cluster only when told to", async () => {
    const api = await healthyCluster();
    const kubeconfig = JSON.stringify({
      'current-context': 'test',
      clusters: [{ name: 'test', cluster: { server: api.url, 'insecure-skip-tls-verify': true } }],
      users: [{ name: 'test', user: { token: 'token' } }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
    });
    const input = { files: { kubeconfig }, env: { KUBECONFIG: 'kubeconfig' } };
    expect(await cli(DOCTOR, input)).toMatchObject({ code: 1, stdout: expect.stringContaining('Give --context NAME') });
    expect(api.requests).toEqual([]);
    expect(await cli([...DOCTOR, '--context=test'], input)).toMatchObject({ code: 0 });
  });
});
