import { describe, expect, test } from '@jest/globals';
import { startApi } from '../../../test/support/api.js';
import { deploy, discover, slice } from './support.js';

async function withAAndB() {
  const api = await startApi();
  deploy(api, 'service-a', '10.0.0.1', { ports: { server: 8080 }, labels: { group: 'A' } });
  const annotations = { owner: 'pay', 'kubectl.kubernetes.io/last-applied-configuration': '{}' };
  deploy(api, 'service-b', '10.0.0.2', {
    ports: { server: 8080, management: 8081 },
    labels: { group: 'B' },
    annotations,
    spec: { type: 'NodePort' },
  });
  return api;
}

describe('options', () => {
  test.each([
    ['a module option', { serviceLabels: { group: 'A' } }, {}],
    [
      'a file',
      { serviceLabels: { group: 'B' } },
      { files: { 'application.yaml': 'spring.cloud.kubernetes.discovery.service-labels.group: A' } },
    ],
    ['a variable', {}, { env: { NEST_CLOUD_KUBERNETES_DISCOVERY_SERVICELABELS_GROUP: 'A' } }],
  ])('serviceLabels by %s finds only A', async (_how, options, input) => {
    const { discovery, hosts } = await discover(await withAAndB(), options, input);
    expect((await discovery.getState('service-b')).absence?.reason).toBe('filtered-out');
    expect([await discovery.getServices(), await hosts('service-a'), await hosts('service-b')]).toEqual([
      ['service-a'],
      ['10.0.0.1'],
      [],
    ]);
  });

  test.each([
    ['server', [8080, 8080]],
    ['Management', [8080, 8081]],
    ['none', [8080]],
  ])('primaryPortName %s gives %j', async (primaryPortName, ports) => {
    const { discovery, logs } = await discover(await withAAndB(), { primaryPortName });
    const instances = [...(await discovery.getInstances('service-a')), ...(await discovery.getInstances('service-b'))];
    expect(instances.map(({ port }) => port)).toEqual(ports);
    expect(logs.some((line) => line.includes('has no port "none"; its ports are: server:8080, management:8081'))).toBe(
      ports.length === 1,
    );
  });

  test.each([
    [{}, { group: 'B', owner: 'pay', 'port.server': '8080', 'port.management': '8081' }],
    [
      { labelsPrefix: 'l_', annotationsPrefix: 'a_', portsPrefix: '' },
      { l_group: 'B', a_owner: 'pay', server: '8080', management: '8081' },
    ],
    [{ addLabels: false, addAnnotations: false, addPorts: false }, {}],
  ])('metadata with %j', async (metadata, expected) => {
    const { discovery } = await discover(await withAAndB(), { metadata });
    expect((await discovery.getInstances('service-b'))[0].metadata).toEqual({
      ...expected,
      k8s_namespace: 'default',
      type: 'NodePort',
    });
  });

  test.each<[any, string[]]>([
    ["metadata.name != 'service-a'", ['service-b']],
    ['spec.ports.size() == 1 or spec.ports.size() == 2', ['service-a', 'service-b']],
    ["spec.type == 'NodePort'", ['service-b']],
    ['#root.metadata.namespace matches "^uat.*"', []],
    ["spec.ports[1].name == 'management'", ['service-b']],
    [(service: any) => service.metadata.annotations.owner === undefined, ['service-a']],
  ])('filter %s', async (filter, expected) => {
    const { discovery, hosts } = await discover(await withAAndB(), { filter });
    expect(await hosts('service-a')).toHaveLength(Number(expected.includes('service-a')));
    expect(await discovery.getServices()).toEqual(expected);
  });

  test.each([
    [{ filter: "metadata.name = 'a'" }, /discovery\.filter \(module options\): .* position 15: write "=="/],
    [{ serviceLabels: { app: 'a,b!=c' } }, /service-labels\.app .* must be a label value/],
    [{ namespaces: ['../x'] }, /namespaces\[0\]/],
    [{ instances: { a: ['http://user:pw@host/path'] } }, /instances\.a\[0\] .* must be an address/],
    [{ backends: ['dns'], dns: { servers: ['nonsense'] } }, /dns\.servers\[0\]/],
  ])('%j stops the boot', async (options: any, message) => {
    await expect(discover(undefined, options)).rejects.toThrow(message);
  });

  test('enabled: false leaves the API server alone', async () => {
    const api = await withAAndB();
    const { discovery, hosts } = await discover(api, { enabled: false });
    expect([await discovery.getServices(), await hosts('service-a'), api.requests]).toEqual([[], [], []]);
  });
});

describe('ports', () => {
  test.each<[Record<string, number>, object, object, string | undefined]>([
    [{ metrics: 9090, http: 8080 }, {}, {}, 'http://10.0.0.1:8080'],
    [{ http: 8080, https: 9443 }, {}, {}, 'https://10.0.0.1:9443'],
    [{ http: 8080, https: 9443 }, {}, { scheme: 'http' }, 'http://10.0.0.1:8080'],
    [{ http: 8080, web: 80 }, {}, { scheme: 'http' }, 'http://10.0.0.1:80'],
    [{ http: 8080, admin: 81 }, { 'primary-port-name': 'ADMIN' }, {}, 'http://10.0.0.1:81'],
    [{ http: 8080, admin: 81 }, {}, { port: 81 }, 'http://10.0.0.1:81'],
    [{ http: 8080, admin: 81 }, {}, { port: 'admin' }, 'http://10.0.0.1:81'],
    [{ http: 8080 }, {}, { port: 81 }, undefined],
    [{ web: 8443 }, {}, {}, 'https://10.0.0.1:8443'],
    [{ web: 8443 }, { secured: 'false' }, {}, 'http://10.0.0.1:8443'],
    [{ web: 81 }, { secured: 'yes' }, {}, 'https://10.0.0.1:81'],
  ])('%j with labels %j, asked for %j, gives %s', async (ports, labels, query, uri) => {
    const api = await startApi();
    deploy(api, 'a', '10.0.0.1', { ports, labels: labels as any });
    expect((await (await discover(api)).uris({ serviceId: 'a', ...query }))[0]).toBe(uri);
  });

  test("unfamiliar names give the Service's first port and a warning; each slice has its own number", async () => {
    const api = await startApi();
    api.addService('a', { ports: { one: 1, two: 2 } });
    api.apply(slice('a', 'old', ['10.0.0.1'], { ports: { two: 2000, one: 1000 } }));
    api.apply(slice('a', 'new', ['10.0.0.2'], { ports: { one: 1001, two: 2000 } }));
    const { uris, logs } = await discover(api, { knownSecurePorts: [1001] });
    expect(await uris('a')).toEqual(['https://10.0.0.2:1001', 'http://10.0.0.1:1000']);
    expect(logs).toContainEqual(expect.stringMatching(/^WARN .*first port .*one:1, two:2/));
  });

  test('a headless Service without ports has its pods listed, on the port that a URL would mean', async () => {
    const api = await startApi();
    api.addService('a', { ports: {}, spec: { clusterIP: 'None' } });
    api.apply({ ...slice('a', 's', ['10.0.0.1']), ports: null });
    const { uris, discovery } = await discover(api);
    expect(await uris({ serviceId: 'a', port: 7000 })).toEqual(['http://10.0.0.1:7000']);
    expect(await uris('a')).toEqual(['http://10.0.0.1:80']);
    expect(await uris({ serviceId: 'a', scheme: 'https' })).toEqual(['https://10.0.0.1:443']);
    expect((await discovery.getState({ serviceId: 'a', scheme: 'grpc' })).absence?.reason).toBe('no-such-port');
    const byName = await discover(api, { addressMode: 'service' });
    expect(await byName.uris({ serviceId: 'a', port: 7000 })).toEqual(['http://a.default.svc.cluster.local:7000']);
  });
});
