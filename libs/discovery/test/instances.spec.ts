import { describe, expect, test } from '@jest/globals';
import { startApi } from '../../../test/support/api.js';
import { eventually } from '../../../test/support/eventually.js';
import { deploy, discover, slice } from './support.js';

async function withService() {
  const api = await startApi();
  api.addService('a', { ports: { http: 80 } });
  return api;
}

describe('instances', () => {
  test('an instance tells where it is, and is immutable', async () => {
    const api = await withService();
    const hints = { forZones: [{ name: 'z2' }] };
    api.apply(
      slice('a', 's', [
        ['10.0.0.1', { zone: 'z1', nodeName: 'n1', hints, targetRef: { kind: 'Pod', name: 'a-1', uid: 'u1' } }],
      ]),
    );
    const { discovery } = await discover(api);
    const instances = await discovery.getInstances('a');
    expect(instances).toEqual([
      {
        instanceId: 'u1',
        serviceId: 'a',
        namespace: 'default',
        host: '10.0.0.1',
        port: 8080,
        secure: false,
        scheme: 'http',
        uri: 'http://10.0.0.1:8080',
        metadata: { 'port.http': '8080', k8s_namespace: 'default', type: 'ClusterIP' },
        ready: true,
        terminating: false,
        zone: 'z1',
        nodeName: 'n1',
        podName: 'a-1',
        hints: { zones: ['z2'], nodes: [] },
      },
    ]);
    expect([instances, instances[0], instances[0].metadata].every(Object.isFrozen)).toBe(true);
    expect(await discovery.getInstances('a')).toBe(instances);
  });

  test('slices are merged without repeats, and unchanged instances stay the same objects', async () => {
    const api = await withService();
    api.apply(slice('a', 's1', ['10.0.0.2', '10.0.0.1']));
    api.apply(slice('a', 's2', ['10.0.0.2', '10.0.0.3']));
    const { discovery, hosts } = await discover(api);
    const before = await discovery.getInstances('a');
    expect(new Set(before.map(({ instanceId }) => instanceId)).size).toBe(3);

    api.apply(slice('a', 's2', ['10.0.0.3', '10.0.0.4']));
    await eventually(async () => expect(await hosts('a')).toEqual(['10.0.0.1', '10.0.0.2', '10.0.0.3', '10.0.0.4']));
    expect((await discovery.getInstances('a')).filter((instance) => before.includes(instance))).toHaveLength(3);
    api.delete('EndpointSlice', 's2');
    await eventually(async () => expect(await hosts('a')).toEqual(['10.0.0.1', '10.0.0.2']));
  });

  test('ready endpoints are used, and terminating ones only when nothing else is left', async () => {
    const api = await withService();
    const unready: [string, object] = ['10.0.0.2', { conditions: { ready: false } }];
    const leaving: [string, object] = ['10.0.0.4', { conditions: { ready: false, serving: true, terminating: true } }];
    const gone: [string, object] = ['10.0.0.5', { conditions: { ready: false, serving: false, terminating: true } }];
    api.apply(slice('a', 's', ['10.0.0.1', unready, ['10.0.0.3', { conditions: { ready: true } }], leaving, gone]));
    const [usual, all] = [await discover(api), await discover(api, { includeNotReadyAddresses: true })];
    expect(await usual.hosts('a')).toEqual(['10.0.0.1', '10.0.0.3']);
    expect(await all.hosts('a')).toEqual(['10.0.0.1', '10.0.0.3', '10.0.0.2']);
    expect(await all.uris({ serviceId: 'a', scheme: 'http' })).toHaveLength(2);

    api.apply(slice('a', 's', [unready, leaving, gone]));
    await eventually(async () =>
      expect(await usual.discovery.getInstances('a')).toMatchObject([{ host: '10.0.0.4', terminating: true }]),
    );
    api.apply(slice('a', 's', [unready]));
    await eventually(async () => expect((await usual.discovery.getState('a')).absence?.reason).toBe('none-ready'));
  });

  test("a dual-stack pod counts once, in the Service's first family", async () => {
    const api = await withService();
    api.apply(slice('a', 'v4', ['10.0.0.1']));
    api.apply(slice('a', 'v6', ['::1'], { addressType: 'IPv6' }));
    api.apply(slice('a', 'names', ['example.com'], { addressType: 'FQDN' }));
    const { uris } = await discover(api);
    expect(await uris('a')).toEqual(['http://10.0.0.1:8080']);
    api.addService('a', { ports: { http: 80 }, spec: { ipFamilies: ['IPv6', 'IPv4'] } });
    await eventually(async () => expect(await uris('a')).toEqual(['http://[::1]:8080']));
  });

  test('watch starts with the current list, and follows a Service as it appears and vanishes', async () => {
    const api = await startApi();
    const { discovery, app } = await discover(api);
    const seen: unknown[] = [];
    discovery
      .watch('a')
      .subscribe({ next: (list) => seen.push(list.map(({ host }) => host)), complete: () => seen.push('end') });
    await eventually(() => expect(seen).toEqual([[]]));
    deploy(api, 'a', '10.0.0.1');
    await eventually(() => expect(seen).toHaveLength(2));
    api.apply(slice('a', 'empty', []));
    api.delete('Service', 'a');
    await eventually(() => expect(seen).toHaveLength(3));
    await app.close();
    expect(seen).toEqual([[], ['10.0.0.1'], [], 'end']);
  });

  test('pod labels and annotations come from one watch', async () => {
    const api = await startApi();
    api.addService('a', { labels: { track: 'service' }, spec: { selector: { app: 'a' } } });
    api.apply(slice('a', 's', [['10.0.0.1', { targetRef: { kind: 'Pod', name: 'a-1' } }]]));
    const pod = (track: string) =>
      api.apply({ kind: 'Pod', metadata: { name: 'a-1', labels: { app: 'a', track }, annotations: { weight: '3' } } });
    pod('stable');
    const { discovery } = await discover(api, { metadata: { addPodLabels: true, addPodAnnotations: true } });
    expect(await discovery.getInstances('a')).toMatchObject([
      { metadata: { track: 'stable', weight: '3' }, podMetadata: { annotations: { weight: '3' } } },
    ]);
    pod('canary');
    await eventually(async () => expect((await discovery.getInstances('a'))[0].metadata.track).toBe('canary'));
    expect(api.requests.filter(({ resource }) => resource === 'pods').map(({ verb }) => verb)).toEqual([
      'list',
      'watch',
    ]);
  });
});

describe('namespaces', () => {
  async function withPrices() {
    const api = await startApi();
    deploy(api, 'price', '10.0.1.1', { namespace: 'ns1', labels: { tier: 'one' } });
    deploy(api, 'price', '10.0.2.1', { namespace: 'ns2' });
    return api;
  }

  test.each([{ namespaces: ['ns2', 'ns1'] }, { allNamespaces: true }])(
    'with %j a list spans them, and a call never does',
    async (scope) => {
      const api = await withPrices();
      const { discovery, hosts, uris } = await discover(api, scope);
      expect((await discovery.getInstances('price')).map(({ namespace }) => namespace)).toEqual(['ns1', 'ns2']);
      expect(await discovery.getServices()).toEqual(['price']);
      for (const name of ['price.ns2', 'price.ns2.svc', 'price.ns2.svc.cluster.local.'])
        expect(await hosts(name)).toEqual(['10.0.2.1']);
      const call = { serviceId: 'price', scheme: 'http' };
      expect((await discovery.getState(call)).absence).toMatchObject({
        reason: 'ambiguous-namespace',
        message: expect.stringContaining('price.ns1, price.ns2'),
      });

      expect(await (await discover(api, { ...scope, serviceLabels: { tier: 'one' } })).uris(call)).toEqual([
        'http://10.0.1.1:8080',
      ]);
      expect(
        await (await discover(api, scope, { env: { NEST_CLOUD_KUBERNETES_CLIENT_NAMESPACE: 'ns2' } })).uris(call),
      ).toEqual(['http://10.0.2.1:8080']);
      api.delete('Service', 'price', 'ns1');
      await eventually(async () => expect(await uris(call)).toEqual(['http://10.0.2.1:8080']));
    },
  );

  test('only hosts in scope are claimed, and others are not looked up', async () => {
    const api = await withPrices();
    const { discovery, hosts } = await discover(api, {
      namespaces: ['ns1'],
      instances: { 'pay.example': ['127.0.0.1:1'] },
    });
    const claimed = (client: typeof discovery) =>
      ['price', 'price.ns1', 'price.ns2', 'price.ns2.svc', 'pay.example', 'localhost', '10.0.0.1', 'a.b.com', '[::1]']
        .map((host) => client.claims(host))
        .join(' ');
    expect(claimed(discovery)).toBe('yes yes no yes yes no no no no');
    expect([await hosts('price.ns2'), api.requests]).toEqual([[], []]);
    expect(claimed((await discover(api, { allNamespaces: true })).discovery)).toBe(
      'yes if-exists if-exists yes if-exists no no no no',
    );
  });

  test('a multi-cluster name is not taken for the local Service', async () => {
    const { discovery, hosts } = await discover(await withPrices(), { allNamespaces: true });
    for (const name of ['price.ns2.svc.clusterset.local', 'price.ns2.svc.clusterset.local.'])
      expect([discovery.claims(name), await hosts(name)]).toEqual(['no', []]);
  });
});

describe('address modes', () => {
  test("service mode gives the Service's name and port, and reads no slices", async () => {
    const api = await startApi();
    for (const name of ['a', 'b']) deploy(api, name, '10.0.0.1');
    const env = {
      SPRING_CLOUD_KUBERNETES_LOADBALANCER_MODE: 'SERVICE',
      NEST_CLOUD_KUBERNETES_DISCOVERY_SERVICES_B_ADDRESS_MODE: 'pod',
    };
    const { uris } = await discover(api, {}, { env });
    expect(await uris('a')).toEqual(['http://a.default.svc.cluster.local:8080']);
    expect(api.requests.map(({ resource }) => resource)).not.toContain('endpointslices');
    expect(await uris('b')).toEqual(['http://10.0.0.1:8080']);
  });

  test("external mode gives the load balancer's address, else the ready nodes", async () => {
    const api = await startApi();
    const spec = { type: 'LoadBalancer', ports: [{ port: 80, nodePort: 30080 }] };
    for (const [name, status] of [
      ['n1', 'True'],
      ['n2', 'False'],
    ]) {
      api.apply({
        kind: 'Node',
        metadata: { name },
        status: {
          addresses: [{ type: 'InternalIP', address: `${name}.lan` }],
          conditions: [{ type: 'Ready', status }],
        },
      });
    }
    api.apply({ kind: 'Service', metadata: { name: 'a' }, spec });
    const { uris } = await discover(api, { addressMode: 'external' });
    expect(await uris('a')).toEqual(['http://n1.lan:30080']);
    api.apply({
      kind: 'Service',
      metadata: { name: 'a' },
      spec,
      status: { loadBalancer: { ingress: [{ hostname: 'lb.example' }] } },
    });
    await eventually(async () => expect(await uris('a')).toEqual(['http://lb.example:80']));
  });

  test('an ExternalName Service has an instance only when asked for', async () => {
    const api = await startApi();
    api.apply({
      kind: 'Service',
      metadata: { name: 'pay' },
      spec: { type: 'ExternalName', externalName: 'pay.example.' },
    });
    expect((await (await discover(api)).discovery.getState('pay')).absence?.message).toContain(
      'includeExternalNameServices',
    );
    const { uris } = await discover(api, { includeExternalNameServices: true });
    expect([await uris('pay'), await uris({ serviceId: 'pay', scheme: 'https' })]).toEqual([
      ['http://pay.example:80'],
      ['https://pay.example:443'],
    ]);
  });
});
