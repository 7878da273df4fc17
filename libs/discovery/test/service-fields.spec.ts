import { describe, expect, test } from '@jest/globals';
import { DiscoveryClient, DiscoveryModule } from 'nest-cloud-kubernetes/discovery';
import type { EmbeddedApiServer } from 'nest-cloud-kubernetes/testing';
import { asPodOf, startApi } from '../../../test/support/api.js';
import { boot } from '../../../test/support/app.js';
import { eventually } from '../../../test/support/eventually.js';
import { discover, slice } from './support.js';

/** Each port is `name`, `name=appProtocol` or `name/UDP`, and they are numbered from 1. */
function deployPorts(api: EmbeddedApiServer, written: string) {
  const ports = written.split(' ').map((port, i) => {
    const [, name, appProtocol, protocol] = /^([\w-]+)(?:=(.+)|\/(.+))?$/.exec(port)!;
    return { name, appProtocol, protocol, port: i + 1 };
  });
  api.apply({ kind: 'Service', metadata: { name: 'a' }, spec: { ports } });
  api.apply({ ...slice('a', 's', ['10.0.0.1']), ports });
}

describe('ports by protocol', () => {
  test.each<[string, string | undefined, string | undefined]>([
    ['metrics api=http rpc=grpc', 'http', 'http 2'],
    ['metrics api=http rpc=grpc', 'grpc', 'http 3'],
    ['metrics api=http rpc=grpc', undefined, 'http 2'],
    ['metrics=http api=HTTP', 'http', 'http 2'],
    ['web http-metrics', 'http', 'http 1'],
    ['grpc-api http-api', 'http', 'http 2'],
    ['grpc-web grpc-api', 'grpc', 'http 2'],
    ['http rpc=kubernetes.io/h2c', 'grpc', 'http 2'],
    ['rpc=kubernetes.io/h2c chat=kubernetes.io/ws', 'http', 'http 2'],
    ['cache=redis grpc web other', 'http', 'http 3'],
    ['http other rpc=tcp', 'tcp', 'http 3'],
    ['other http=tcp', 'http', 'http 2'],
    ['plain=http safe=https', 'https', 'https 2'],
    ['chat=kubernetes.io/wss', 'http', 'https 1'],
    ['https-web', 'http', 'https 1'],
    ['https-redirect=http', 'http', 'http 1'],
    ['http/UDP web', 'http', 'http 2'],
    ['dns/UDP', 'http', undefined],
    ['dns/UDP', undefined, undefined],
    ['signal/SCTP', 'tcp', undefined],
  ])('among %s, %s finds %s', async (ports, scheme, found) => {
    const api = await startApi();
    deployPorts(api, ports);
    const { instances } = await (await discover(api)).discovery.getState({ serviceId: 'a', scheme });
    expect(instances.map((instance) => `${instance.scheme} ${instance.port}`)[0]).toBe(found);
  });

  test('a UDP port is listed when it is named, and never called', async () => {
    const api = await startApi();
    deployPorts(api, 'stats/UDP');
    const { discovery } = await discover(api);
    expect((await discovery.getState({ serviceId: 'a', port: 'stats' })).instances).toHaveLength(1);
    const { absence } = await discovery.getState({ serviceId: 'a', port: 1, scheme: 'http' });
    expect(absence?.message).toContain('has no TCP port "1"; its ports are: stats:1/UDP');
  });

  test("a slice that was written by hand has its Service's appProtocol", async () => {
    const api = await startApi();
    api.apply({ kind: 'Service', metadata: { name: 'a' }, spec: { ports: [{ port: 1, appProtocol: 'https' }] } });
    api.apply(slice('a', 's', ['10.0.0.1']));
    expect(await (await discover(api)).uris('a')).toEqual(['https://10.0.0.1:8080']);
  });

  test('the variables of a UDP port are passed over', async () => {
    const env = { A_SERVICE_HOST: '10.0.0.1', A_SERVICE_PORT: '53', A_PORT_53_UDP: 'udp', A_SERVICE_PORT_WEB: '81' };
    const { uris } = await discover(undefined, { backends: ['variables'] }, { env });
    expect(await uris('a')).toEqual(['http://10.0.0.1:81']);
  });
});

describe('internalTrafficPolicy: Local', () => {
  async function callerOn(NODE_NAME: string, spec: object = {}) {
    const api = await startApi({ tls: true });
    api.addService('a', { spec: { internalTrafficPolicy: 'Local', clusterIP: '10.96.0.7', ...spec } });
    const near = api.addInstance('a', { port: 1, nodeName: 'here' });
    api.addInstance('a', { port: 2, nodeName: 'there' });
    const { app } = await boot({ env: { ...asPodOf(api).env, NODE_NAME }, imports: [DiscoveryModule.forRoot()] });
    const discovery = app.get(DiscoveryClient);
    const state = () => discovery.getState({ serviceId: 'a', scheme: 'http' });
    return { api, near, discovery, state, called: async () => (await state()).instances.map(({ port }) => port) };
  }

  test('calls stay on the node, with a terminating pod too, and fail without one; all pods are listed', async () => {
    const { api, near, discovery, state, called } = await callerOn('here');
    expect(await called()).toEqual([1]);
    expect(await discovery.getInstances('a')).toHaveLength(2);
    near.terminate();
    await eventually(async () => expect((await state()).instances).toMatchObject([{ port: 1, terminating: true }]));
    near.remove();
    await eventually(async () => expect((await state()).absence?.message).toMatch(/internalTrafficPolicy.*here/));
    api.addService('a', { spec: { internalTrafficPolicy: 'Cluster' } });
    await eventually(async () => expect(await called()).toEqual([2]));
  });

  test('a pod that does not know its node leaves the choice to kube-proxy', async () => {
    expect((await (await callerOn('')).state()).instances).toMatchObject([{ host: '10.96.0.7' }]);
  });

  test('it means nothing for a headless Service, or outside a pod', async () => {
    expect(await (await callerOn('here', { clusterIP: 'None' })).called()).toEqual([1, 2]);
    const { api } = await callerOn('here');
    const { uris } = await discover(api, {}, { env: api.env });
    expect(await uris({ serviceId: 'a', scheme: 'http' })).toHaveLength(2);
  });
});
