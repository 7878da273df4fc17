import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { DiscoveryClient, DiscoveryModule, type DiscoveryOptions } from 'nest-cloud-kubernetes/discovery';
import { asPodOf, startApi } from '../../../test/support/api.js';
import { afterTest, boot, folderWith } from '../../../test/support/app.js';
import { elapse, useFastClock } from '../../../test/support/clock.js';
import { eventually } from '../../../test/support/eventually.js';
import { listeningPorts, SOCKET_TABLES } from '../src/mesh/listening-ports.js';
import { deploy } from './support.js';

const ISTIO = [15001, 15006, 15090];
const [POD, SERVICE] = ['http://10.0.0.1:8080', 'http://10.96.0.7:8080'];

function table(ports: number[], state = '0A') {
  const row = (port: number) => `   0: 00000000:${port.toString(16).toUpperCase()} 00000000:0000 ${state} 00000000:0\n`;
  return ports.map(row).join('');
}

/** An app in a pod whose socket table is a file. Real listeners would put every other test on this machine in a mesh. */
async function inPod(sockets: string, options: DiscoveryOptions = {}, variables = {}) {
  const file = join(folderWith({ tcp6: sockets }), 'tcp6');
  const real = SOCKET_TABLES.splice(0, Infinity, `${file}-absent`, file);
  afterTest(() => SOCKET_TABLES.splice(0, Infinity, ...real));
  const api = await startApi({ tls: true });
  deploy(api, 'a', '10.0.0.1', { spec: { clusterIP: '10.96.0.7' } });
  const env = { ...asPodOf(api).env, ...variables };
  const { app, logs } = await boot({ env, imports: [DiscoveryModule.forRoot(options)] });
  const discovery = app.get(DiscoveryClient);
  const state = (serviceId: string, scheme = 'http') => discovery.getState({ serviceId, scheme });
  const called = async (serviceId = 'a') => (await state(serviceId)).instances[0]?.uri;
  return { api, discovery, logs, state, called, listen: (ports: number[]) => writeFileSync(file, table(ports)) };
}

describe('in a service mesh', () => {
  test.each([
    [ISTIO, "Istio's sidecar"],
    [[15001, 15006, 15008], "Istio's ambient mode"],
    [[4140, 4143], "Linkerd's proxy"],
  ])('listeners on %j are %s: calls go to the Service, and pods are still listed', async (ports, name) => {
    const { called, discovery, logs } = await inPod(table([8080, ...ports]));
    expect(await called()).toBe(SERVICE);
    expect(await discovery.getInstances('a')).toMatchObject([{ uri: POD }]);
    expect(logs.filter((line) => line.includes(`${name}. Calls go to each Service`))).toHaveLength(1);
  });

  test.each([table([15001, 4143]), table(ISTIO, '01'), 'junk'])('%j shows none', async (sockets) => {
    expect(await (await inPod(sockets)).called()).toBe(POD);
  });

  test.each<[DiscoveryOptions, object]>([
    [{ addressMode: 'pod' }, {}],
    [{ services: { a: { addressMode: 'pod' } } }, {}],
    [{}, { SPRING_CLOUD_KUBERNETES_LOADBALANCER_MODE: 'POD' }],
  ])('a mode that is set stays: %j %j', async (options, variables) => {
    expect(await (await inPod(table(ISTIO), options, variables)).called()).toBe(POD);
  });

  test("a headless Service's pods are called", async () => {
    const { api, called } = await inPod(table(ISTIO));
    deploy(api, 'peers', '10.0.0.1', { spec: { clusterIP: 'None' } });
    expect(await called('peers')).toBe(POD);
  });

  test('a sidecar that starts after the app is found before the first call', async () => {
    useFastClock();
    const { called, listen } = await inPod('');
    await elapse(1500);
    listen(ISTIO);
    expect(await called()).toBe(SERVICE);
  });

  test('a pod that joins later moves its calls', async () => {
    useFastClock();
    const { called, listen } = await inPod('');
    expect(await called()).toBe(POD);
    listen(ISTIO);
    await eventually(async () => expect(await called()).toBe(SERVICE), 30_000);
  });

  test('a bare name in another namespace gets that namespace in its Host', async () => {
    const { api, state, logs } = await inPod(table(ISTIO), { namespaces: ['default', 'far'] });
    deploy(api, 'b', '10.0.0.2', { namespace: 'far' });
    const names = await Promise.all(['a', 'b', 'b.far'].map(async (name) => (await state(name)).hostName));
    expect(names).toEqual([undefined, 'b.far', undefined]);
    await state('b', 'grpc');
    expect(logs).toContainEqual(expect.stringMatching(/^WARN .*Write b\.far in the gRPC target/));
  });
});

test("a busy pod's connections are not read", async () => {
  const folder = folderWith({ tcp: table([8080]) + table(Array(1000).fill(9000), '01') + table([9001]) });
  expect(await listeningPorts([join(folder, 'tcp')])).toEqual(new Set([8080]));
});
