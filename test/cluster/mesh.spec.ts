import { beforeAll, expect, test } from '@jest/globals';
import { eventually } from '../support/eventually.js';
import { deployFixture, describePods, type PodSummary, type TestNamespace, useNamespace } from './support/harness.js';
import { join, redirect, withSidecar } from './support/stand-in-mesh.js';

const READ = [{ verbs: ['list', 'watch'], resources: ['services', 'endpointslices'] }];

describePods("pods with a stand-in for Istio's sidecar", () => {
  const [home, far] = [useNamespace(), useNamespace()];
  let web: PodSummary, stock: PodSummary;

  async function deployServer(namespace: TestNamespace, name: string) {
    const [pod] = await deployFixture(namespace, { name, program: 'pod-name', customize: withSidecar(namespace) });
    await redirect(namespace, pod, 'inbound');
    return pod;
  }

  /** It may read neither pods nor nodes. */
  async function deployCaller(name: string, variables: Record<string, string>, { joinsLater = false } = {}) {
    await far.kubectl('create', 'rolebinding', name, '--role=reader', `--serviceaccount=${home.name}:${name}`);
    const env = { NEST_CLOUD_KUBERNETES_DISCOVERY_NAMESPACES: `${home.name},${far.name}`, ...variables };
    const customize = withSidecar(home, { joinsLater });
    const [pod] = await deployFixture(home, { name, program: 'mesh-caller', rules: READ, env, customize });
    await redirect(home, pod, 'outbound');
    const call = async (service: string) => (await fetch(`http://${pod.ip}:8080?service=${service}`)).text();
    return { pod, call, logs: () => home.kubectl('logs', pod.name, '-c', name) };
  }

  beforeAll(async () => {
    await far.serviceAccount('reader', READ);
    [web, stock] = await Promise.all([deployServer(home, 'web'), deployServer(far, 'stock')]);
  });

  test('with no setting, calls go through the mesh, and the log says so', async () => {
    const { call, logs } = await deployCaller('plain', {});
    expect(await call('web')).toBe(web.name);
    expect(await call('stock')).toBe(stock.name);
    expect(await call(`stock.${far.name}`)).toBe(stock.name);
    expect(await logs()).toContain("it has Istio's sidecar. Calls go to each Service's address");
  });

  test('the address mode "pod" stays, and the mesh refuses its calls', async () => {
    const { call, logs } = await deployCaller('direct', { NEST_CLOUD_KUBERNETES_DISCOVERY_ADDRESSMODE: 'pod' });
    expect(await call('web')).toMatch(/^failed/);
    expect(await logs()).toContain('The address mode is set to pod');
  });

  test('a running pod that joins the mesh moves its calls', async () => {
    const { pod, call } = await deployCaller('late', {}, { joinsLater: true });
    expect(await call('web')).toMatch(/^failed/);
    await join(pod);
    await eventually(async () => expect(await call('web')).toBe(web.name), 30_000);
  });
});
