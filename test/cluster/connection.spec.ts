import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { pipeline } from 'node:stream';
import { expect, test } from '@jest/globals';
import { kubeconfig, start, using } from '../../libs/kubernetes/test/support.js';
import { afterTest } from '../support/app.js';
import { eventually } from '../support/eventually.js';
import { describeLab, useNamespace } from './support/harness.js';

describeLab('the connection to a real API server', () => {
  const namespace = useNamespace();

  test("a plugin's token, a proxy-url and a named CA work together", async () => {
    const { masterUrl, oauthToken, caCertData } = (await namespace.admin()).options.client;
    const { hostname, port } = new URL(masterUrl);
    let tunnels = 0;
    const proxy = createServer().on('connect', (_request, client) => {
      tunnels++;
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      pipeline(client, connect(Number(port), hostname), client, () => {});
    });
    afterTest(() => proxy.close());
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    const exec = { command: 'echo', args: [JSON.stringify({ status: { token: oauthToken } })] };
    const cluster = { 'proxy-url': `http://127.0.0.1:${(proxy.address() as AddressInfo).port}` };
    const env = using(kubeconfig(masterUrl, undefined, { exec }, cluster));

    const { discovery } = await start({ env }, { client: { caCertData, namespace: namespace.name } });
    expect(await discovery.getServices()).toEqual([]);
    await namespace.kubectl('create', 'service', 'clusterip', 'later', '--tcp=80');
    await eventually(async () => expect(await discovery.getServices()).toEqual(['later']));
    expect(tunnels).toBeGreaterThan(0);
  });
});
