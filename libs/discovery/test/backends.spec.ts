import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { describe, expect, test } from '@jest/globals';
import { ConfigMapModule } from 'nest-cloud-kubernetes/config';
import { createInstance, type DiscoveryBackend } from 'nest-cloud-kubernetes/core';
import { DiscoveryClient, DiscoveryModule } from 'nest-cloud-kubernetes/discovery';
import { of, throwError } from 'rxjs';
import { startApi } from '../../../test/support/api.js';
import { afterTest, boot } from '../../../test/support/app.js';
import { eventually } from '../../../test/support/eventually.js';
import { deploy, discover } from './support.js';

/** A name server for A records (addresses) and SRV records (`[port, target]`). */
async function startDns(records: Record<string, (string | [number, string])[]>) {
  const state = { failing: false };
  const encodeName = (name: string) => [
    ...name.split('.').flatMap((label) => [label.length, ...Buffer.from(label)]),
    0,
  ];
  const socket = createSocket('udp4', (query, from) => {
    const end = query.indexOf(0, 12) + 5;
    const type = query.readUInt16BE(end - 4);
    const name = Object.keys(records).find((known) =>
      Buffer.from(encodeName(known)).equals(query.subarray(12, end - 4)),
    );
    const answers = (records[name ?? ''] ?? [])
      .filter((record) => !state.failing && type === (typeof record === 'string' ? 1 : 33))
      .map((record) =>
        typeof record === 'string'
          ? record.split('.').map(Number)
          : [0, 0, 0, 0, record[0] >> 8, record[0] & 255, ...encodeName(record[1])],
      )
      .map((data) => [0xc0, 12, 0, type, 0, 1, 0, 0, 0, 0, 0, data.length, ...data]);
    const header = [query[0], query[1], 0x81, state.failing ? 0x82 : 0x80, 0, 1, 0, answers.length, 0, 0, 0, 0];
    socket.send(Buffer.from([...header, ...query.subarray(12, end), ...answers.flat()]), from.port, from.address);
  }).bind(0, '127.0.0.1');
  afterTest(() => socket.close());
  await once(socket, 'listening');
  return Object.assign(state, { servers: [`127.0.0.1:${socket.address().port}`] });
}

describe('backends', () => {
  test('fixed addresses win for their name, are logged, and work with Kubernetes off', async () => {
    const api = await startApi();
    for (const name of ['a', 'b']) deploy(api, name, '10.0.0.1');
    const instances = { a: ['http://127.0.0.1:3001/', 'https://[::1]'] };
    const { uris, logs, discovery } = await discover(api, { instances });
    expect([await uris('a'), api.requests]).toEqual([['http://127.0.0.1:3001', 'https://[::1]:443'], []]);
    expect([await uris('b'), await discovery.getServices()]).toEqual([['http://10.0.0.1:8080'], ['a', 'b']]);
    expect(logs).toContainEqual(expect.stringContaining('"a" has fixed addresses: http://127.0.0.1:3001'));

    const off = await discover(
      undefined,
      { instances },
      { env: { NEST_CLOUD_KUBERNETES_DISCOVERY_INSTANCES_MY_SERVICE: 'localhost:1,localhost:2' } },
    );
    expect(await off.uris('my-service')).toEqual(['http://localhost:1', 'http://localhost:2']);
    expect((await off.discovery.getState('b')).absence?.reason).toBe('switched-off');
  });

  test('a later backend answers only while the earlier have no instances', async () => {
    const api = await startApi();
    const env = {
      MY_APP_SERVICE_HOST: '10.96.0.9',
      MY_APP_SERVICE_PORT: '81',
      MY_APP_SERVICE_PORT_ADMIN: '81',
      MY_APP_SERVICE_PORT_HTTP: '80',
    };
    const { uris, discovery } = await discover(api, { backends: ['kubernetes', 'variables'] }, { env });
    expect([await uris('my-app'), await discovery.getServices()]).toEqual([['http://10.96.0.9:80'], ['my-app']]);
    deploy(api, 'my-app', '10.0.0.1');
    await eventually(async () => expect(await uris('my-app')).toEqual(['http://10.0.0.1:8080']));
    api.delete('Service', 'my-app');
    await eventually(async () => expect(await discovery.getState('my-app')).toMatchObject({ backend: 'variables' }));
  });

  test('DNS gives ports by SRV and addresses by A, and keeps them through a failure', async () => {
    const records = {
      '_http._tcp.a.default.svc.cluster.local': [[8080, 'pod1.a']],
      'pod1.a': ['10.0.0.1'],
      'b.default.svc.cluster.local': ['10.0.0.3', '10.0.0.2'],
    } as any;
    const dns = await startDns(records);
    const { uris, discovery } = await discover(undefined, {
      backends: ['dns'],
      dns: { servers: dns.servers, refresh: 20 },
    });
    expect([await uris('a'), await uris({ serviceId: 'b.default', port: 81 }), await uris('c')]).toEqual([
      ['http://10.0.0.1:8080'],
      ['http://10.0.0.2:81', 'http://10.0.0.3:81'],
      [],
    ]);
    dns.failing = true;
    await eventually(async () =>
      expect(await discovery.getState('a')).toMatchObject({ stale: true, instances: [{ host: '10.0.0.1' }] }),
    );
    records['pod1.a'] = ['10.0.0.9'];
    dns.failing = false;
    await eventually(async () =>
      expect(await discovery.getState('a')).toMatchObject({ stale: false, instances: [{ host: '10.0.0.9' }] }),
    );
  });

  test("a user's backend takes part, and its failure is an error of that look-up alone", async () => {
    const own: DiscoveryBackend & { calls: number } = {
      name: 'own',
      calls: 0,
      getServices: async () => ['a'],
      follow({ serviceId }) {
        this.calls++;
        return serviceId === 'a'
          ? of({ instances: [createInstance({ serviceId, host: 'h', port: 1 })], stale: false })
          : throwError(() => new Error('boom'));
      },
    };
    const { discovery, uris } = await discover(undefined, { backends: ['kubernetes', own] });
    await expect(discovery.getInstances('b')).rejects.toMatchObject({ code: 'DISCOVERY_FAILED' });
    expect([await uris('a'), await uris('a'), own.calls]).toEqual([['http://h:1'], ['http://h:1'], 2]);
  });

  test('settings in a ConfigMap apply live', async () => {
    const api = await startApi();
    deploy(api, 'a', '10.0.0.1', { ports: { http: 80, admin: 81 } });
    const { app } = await boot({ env: api.env, imports: [DiscoveryModule.forRoot(), ConfigMapModule.forRoot()] });
    const ports: number[] = [];
    app
      .get(DiscoveryClient)
      .watch('a')
      .subscribe(([instance]) => ports.push(instance?.port));
    await eventually(() => expect(api.openWatches).toBe(4));
    api.setConfigMap('application', { 'nest.cloud.kubernetes.discovery.primary-port-name': 'admin' });
    await eventually(() => expect([ports, api.openWatches]).toEqual([[80, 81], 4]));
  });
});
