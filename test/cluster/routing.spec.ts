import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { DiscoveryClient, DiscoveryModule } from 'nest-cloud-kubernetes/discovery';
import { LoadBalancer, LoadBalancerModule, type LoadBalancerOptions } from 'nest-cloud-kubernetes/loadbalancer';
import { afterTest, boot, folderWith } from '../support/app.js';
import { eventually } from '../support/eventually.js';
import { deployFixture, describeLab, describePods, NODE_IP, useNamespace } from './support/harness.js';

const READ = [{ verbs: ['list', 'watch'], resources: ['services', 'endpointslices'] }];

const service = (name: string, spec: object) => ({ apiVersion: 'v1', kind: 'Service', metadata: { name }, spec });

// No kubelet runs these nodes and pods, but the real controller makes the slices, with their zones and hints.
describeLab('calls among nodes in two zones', () => {
  const namespace = useNamespace();
  const ZONES = { a1: 'north', a2: 'north', b1: 'south' };
  const EMPTY_NODE = 'b2';
  const nodeName = (place: string) => `${namespace.name}-${place}`;
  const servers = Object.entries(ZONES).map(([place, zone]) => ({
    place,
    zone,
    server: createServer((_request, response) => response.end(place)),
  }));

  function setReady(pod: string, ready: boolean) {
    const conditions = [{ type: 'Ready', status: ready ? 'True' : 'False' }];
    const status = { phase: 'Running', podIP: NODE_IP, podIPs: [{ ip: NODE_IP }], conditions };
    return namespace.kubectl('patch', 'pod', pod, '--subresource=status', '-p', JSON.stringify({ status }));
  }

  const node = (place: string, zone: string) => ({
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name: nodeName(place), labels: { 'topology.kubernetes.io/zone': zone } },
    spec: { unschedulable: true },
    // The pods of a node that has never been ready are marked unready after a minute.
    status: { conditions: [{ type: 'Ready', status: 'True' }] },
  });

  beforeAll(async () => {
    await namespace.apply(node(EMPTY_NODE, 'south'));
    for (const { place, zone, server } of servers) {
      await once(server.listen(0, NODE_IP), 'listening');
      const ports = [{ name: 'http', containerPort: (server.address() as AddressInfo).port }];
      await namespace.apply(node(place, zone), {
        apiVersion: 'v1',
        kind: 'Pod',
        metadata: { name: place, labels: { app: 'web' } },
        spec: { nodeName: nodeName(place), containers: [{ name: 'web', image: 'never-run', ports }] },
      });
      await setReady(place, true);
    }
  });

  afterAll(async () => {
    for (const { server } of servers) server.close();
    await namespace.kubectl('delete', 'pods', '--all', '--force');
    await namespace.kubectl(
      'delete',
      'nodes',
      '--ignore-not-found',
      ...[EMPTY_NODE, ...Object.keys(ZONES)].map(nodeName),
    );
  });

  /** Makes a Service of the three pods, and an app that believes itself to be a pod on the node `place`. */
  async function callerOn(place: string, name: string, spec: object, options: LoadBalancerOptions = {}) {
    await namespace.apply(
      service(name, { selector: { app: 'web' }, ports: [{ port: 80, targetPort: 'http' }], ...spec }),
    );
    const { client } = (await namespace.serviceAccount('caller', READ)).options;
    const { hostname, port } = new URL(client.masterUrl);
    const account = folderWith({ token: client.oauthToken, 'ca.crt': client.caCertData, namespace: namespace.name });
    const { app, logs } = await boot({
      env: {
        KUBECONFIG: '',
        KUBERNETES_SERVICE_HOST: hostname,
        KUBERNETES_SERVICE_PORT: port,
        NEST_CLOUD_KUBERNETES_CLIENT_SERVICEACCOUNTPATH: account,
        NODE_NAME: nodeName(place),
      },
      imports: [DiscoveryModule.forRoot(), LoadBalancerModule.forRoot({ strategy: 'round-robin', ...options })],
    });
    const sees = (count: number) =>
      eventually(async () => expect(await app.get(DiscoveryClient).getInstances(name)).toHaveLength(count), 30_000);
    const reached = async () => {
      const pods = new Set<string>();
      for (let call = 0; call < 12; call++)
        pods.add(await (await app.get(LoadBalancer).fetch(`http://${name}`)).text());
      return [...pods].sort();
    };
    const without = async (...pods: string[]) => {
      for (const pod of pods) {
        afterTest(() => setReady(pod, true));
        await setReady(pod, false);
      }
      await sees(servers.length - pods.length);
    };
    await sees(servers.length);
    return { reached, without, logs, discovery: app.get(DiscoveryClient) };
  }

  test('a plain Service spreads over both zones', async () => {
    expect(await (await callerOn('a1', 'plain', {})).reached()).toEqual(['a1', 'a2', 'b1']);
  });

  test('zone preference stays in the zone while it has a pod', async () => {
    const { reached, without } = await callerOn('a1', 'preferred', {}, { zonePreference: { enabled: true } });
    expect(await reached()).toEqual(['a1', 'a2']);
    await without('a1', 'a2');
    expect(await reached()).toEqual(['b1']);
  });

  test("PreferClose is followed through the controller's hints", async () => {
    const { reached, without } = await callerOn('b1', 'close', { trafficDistribution: 'PreferClose' });
    expect(await reached()).toEqual(['b1']);
    await without('b1');
    expect(await reached()).toEqual(['a1', 'a2']);
  });

  test('a caller that cannot find out its zone calls all zones, and says how to mend that', async () => {
    const { reached, logs } = await callerOn(EMPTY_NODE, 'unknown', { trafficDistribution: 'PreferClose' });
    await eventually(() => expect(logs).toContainEqual(expect.stringContaining('grant get on nodes')));
    expect(await reached()).toEqual(['a1', 'a2', 'b1']);
  });

  test('a caller whose node has no pod of the Service learns its zone from the Node', async () => {
    const metadata = { name: `${namespace.name}-nodes` };
    const apiVersion = 'rbac.authorization.k8s.io/v1';
    afterTest(() => namespace.kubectl('delete', 'clusterrole,clusterrolebinding', metadata.name));
    await namespace.apply(
      { apiVersion, kind: 'ClusterRole', metadata, rules: [{ apiGroups: [''], resources: ['nodes'], verbs: ['get'] }] },
      {
        apiVersion,
        kind: 'ClusterRoleBinding',
        metadata,
        roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: metadata.name },
        subjects: [{ kind: 'ServiceAccount', name: 'caller', namespace: namespace.name }],
      },
    );
    const { reached } = await callerOn(EMPTY_NODE, 'far', { trafficDistribution: 'PreferClose' });
    await eventually(async () => expect(await reached()).toEqual(['b1']));
  });

  test('PreferSameNode falls back from the node to its zone', async () => {
    const { reached, without } = await callerOn('a1', 'same-node', { trafficDistribution: 'PreferSameNode' });
    expect(await reached()).toEqual(['a1']);
    await without('a1');
    expect(await reached()).toEqual(['a2']);
  });

  test('internalTrafficPolicy: Local stays on the node, and fails when that has no pod', async () => {
    const { reached, without } = await callerOn('a1', 'local', { internalTrafficPolicy: 'Local' });
    expect(await reached()).toEqual(['a1']);
    await without('a1');
    await expect(reached()).rejects.toThrow(/no ready pod on this node/);
  });

  test('a call finds the TCP port of its protocol', async () => {
    const ports = [
      { name: 'http', port: 80, targetPort: 9, protocol: 'UDP' },
      { name: 'metrics', port: 9090, targetPort: 9 },
      { name: 'rpc', port: 50_051, targetPort: 7, appProtocol: 'grpc' },
      { name: 'api', port: 3000, targetPort: 'http', appProtocol: 'http' },
      { name: 'chat', port: 3001, targetPort: 11, appProtocol: 'kubernetes.io/wss' },
    ];
    const { reached, discovery } = await callerOn('a1', 'ports', { ports: ports.slice(0, -1) });
    expect(await reached()).toEqual(['a1', 'a2', 'b1']);
    await namespace.apply(service('ports', { selector: { app: 'web' }, ports }));
    const uriFor = async (scheme: string) =>
      (await discovery.getState({ serviceId: 'ports', scheme })).instances[0]?.uri;
    expect(await uriFor('grpc')).toBe(`http://${NODE_IP}:7`);
    await eventually(async () => expect(await uriFor('https')).toBe(`https://${NODE_IP}:11`));
  });

  test('ClientIP affinity stays with one pod until it leaves, and ends when the Service drops it', async () => {
    const { reached, without } = await callerOn('a1', 'sticky', { sessionAffinity: 'ClientIP' });
    const first = await reached();
    expect(first).toHaveLength(1);
    await without(first[0]);
    expect(await reached()).toEqual([expect.not.stringMatching(first[0])]);
    await namespace.kubectl('patch', 'service', 'sticky', '-p', '{"spec":{"sessionAffinity":"None"}}');
    await eventually(async () => expect(await reached()).toHaveLength(2));
  });
});

describePods('calls through cluster DNS', () => {
  const namespace = useNamespace();

  test('the pods of a headless Service with no ports are listed', async () => {
    const [pod] = await deployFixture(namespace, { name: 'web', program: 'pod-name' });
    await namespace.apply(service('peers', { clusterIP: 'None', selector: { app: 'web' } }));
    const { app } = await boot({ env: (await namespace.admin()).env, imports: [DiscoveryModule.forRoot()] });
    const listed = () => app.get(DiscoveryClient).getInstances('peers');
    await eventually(async () => expect(await listed()).toMatchObject([{ host: pod.ip, podName: pod.name }]));
  });

  test('the address mode "service" and an ExternalName both lead to the pod', async () => {
    const host = `web.${namespace.name}.svc.cluster.local`;
    await namespace.apply(service('alias', { type: 'ExternalName', externalName: `${host}.` }));
    const [[web], [forwarder]] = await Promise.all([
      deployFixture(namespace, { name: 'web', program: 'pod-name' }),
      deployFixture(namespace, { name: 'forwarder', rules: READ }),
    ]);
    for (const name of ['web', 'alias']) {
      await eventually(async () => {
        const response = await fetch(`http://${forwarder.ip}:8080?service=${name}`);
        expect(await response.json()).toEqual({ uri: `http://${host}:80`, answer: web.name });
      }, 30_000);
    }
  });
});
