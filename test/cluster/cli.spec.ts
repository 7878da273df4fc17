import { beforeAll, expect, test } from '@jest/globals';
import { cli, objectsIn, ORDERS_MODULE } from '../support/cli.js';
import { eventually } from '../support/eventually.js';
import { deployFixture, describeCluster, describePods, type TestNamespace, useNamespace } from './support/harness.js';

const APP = ['--app', ORDERS_MODULE, '--nest.application.name=orders'];

async function printedFor(namespace: TestNamespace, ...args: string[]) {
  return objectsIn((await cli(['rbac', ...APP, '-n', namespace.name, ...args])).stdout);
}

function setSources(namespace: TestNamespace, vatRate: string) {
  return namespace.apply(
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'orders' }, data: { 'pricing.vat-rate': vatRate } },
    { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'orders-db' }, stringData: { password: 'marker' } },
  );
}

describePods('the printed Role', () => {
  const namespace = useNamespace();

  test('is enough for a pod to read, reload, discover and lead, and doctor agrees from inside it', async () => {
    await setSources(namespace, '0.2');
    const { rules } = (await printedFor(namespace)).find(({ kind }) => kind === 'Role');
    const [pod] = await deployFixture(namespace, { name: 'orders', port: false, rules });
    const logged = (line: string) =>
      eventually(async () => expect(await namespace.kubectl('logs', pod!.name)).toContain(line), 90_000);
    await logged('leading');
    await deployFixture(namespace, { name: 'catalog', program: 'pod-name' });
    await logged('1 instances');
    await setSources(namespace, '0.25');
    await logged('vat-rate 0.25');
    expect(await namespace.kubectl('logs', pod!.name)).not.toMatch(/WARN|ERROR|may not/);

    const doctor = ['dist/esm/cli/src/main.js', 'doctor', '--app=dist/test/cluster/fixtures/orders.module.js'];
    const report = await namespace.kubectl('exec', pod!.name, '--', 'node', ...doctor, '--service=catalog');
    expect(report).toContain('catalog: 1 of 1 ready');
    expect(report).toContain('Failures: 0. Warnings: 0.');
  });
});

describeCluster('doctor, from outside', () => {
  const namespace = useNamespace();
  const doctor = async (...args: string[]) =>
    cli(['doctor', ...APP, '--service-account=orders', ...args], { env: (await namespace.admin()).env });
  beforeAll(() => setSources(namespace, '0.2'));

  test("names what the app's account lacks, until the printed manifests are applied", async () => {
    const before = await doctor();
    expect(before.stdout).toContain(`FAIL  May not create leases in ${namespace.name}, for LeaderModule.`);
    expect(before.stdout).toContain('May not get, list, watch configmaps (orders, orders-kubernetes)');
    expect(before.code).toBe(1);

    await namespace.apply(...(await printedFor(namespace)));
    await eventually(async () => expect((await doctor()).stdout).toContain('Failures: 0. Warnings: 0.'), 60_000);
  });

  test('advises service mode where calls would go past a mesh sidecar', async () => {
    await namespace.apply({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'orders' } });
    const spec = {
      serviceAccountName: 'orders',
      schedulingGates: [{ name: 'never' }],
      containers: [{ name: 'orders', image: 'none:1' }],
      initContainers: [{ name: 'istio-proxy', image: 'none:1', restartPolicy: 'Always' }],
    };
    await namespace.apply({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'meshed' }, spec });
    const setting = 'nest.cloud.kubernetes.discovery.address-mode=service';
    expect((await doctor()).stdout).toContain("Istio's sidecar, so calls go to the Service");
    expect((await doctor(`--${setting.replace('service', 'pod')}`)).stdout).toMatch(
      new RegExp(`Istio's sidecar[^]*Set ${setting}`),
    );
    expect((await doctor(`--${setting}`)).stdout).not.toContain('sidecar');
  });
});
