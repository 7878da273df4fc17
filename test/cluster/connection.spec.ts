import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { pipeline } from 'node:stream';
import { expect, test } from '@jest/globals';
import { CoreV1Api } from '@kubernetes/client-node';
import { kubeconfig, start, using } from '../../libs/kubernetes/test/support.js';
import { afterTest, folderWith } from '../support/app.js';
import { eventually } from '../support/eventually.js';
import { describeLab, NODE_IP, useNamespace } from './support/harness.js';

/** A proxy that leads every tunnel to the lab's API server. */
async function startProxy(masterUrl: string) {
  const { hostname, port } = new URL(masterUrl);
  const tunnels: unknown[] = [];
  const proxy = createServer().on('connect', (request, client) => {
    tunnels.push(request.url);
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(client, connect(Number(port), hostname), client, () => {});
  });
  afterTest(() => proxy.close());
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  return { tunnels, url: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}` };
}

describeLab('the connection to a real API server', () => {
  const namespace = useNamespace();

  test("a plugin's token, a proxy-url and a named CA work together", async () => {
    const { masterUrl, oauthToken, caCertData } = (await namespace.admin()).options.client;
    const { tunnels, url } = await startProxy(masterUrl);
    const exec = { command: 'echo', args: [JSON.stringify({ status: { token: oauthToken } })] };
    const cluster = { 'proxy-url': url };
    const env = using(kubeconfig(masterUrl, undefined, { exec }, cluster));

    const { discovery } = await start({ env }, { client: { caCertData, namespace: namespace.name } });
    expect(await discovery.getServices()).toEqual([]);
    await namespace.kubectl('create', 'service', 'clusterip', 'later', '--tcp=80');
    await eventually(async () => expect(await discovery.getServices()).toEqual(['later']));
    expect(tunnels).not.toEqual([]);
  });

  test("HTTPS_PROXY and NO_PROXY are obeyed, except on the way to a pod's own server", async () => {
    const { masterUrl, oauthToken: token, caCertData } = (await namespace.admin()).options.client;
    const { port } = new URL(masterUrl);
    const laptop = using(kubeconfig(`https://${NODE_IP}:${port}`, caCertData, { token }));
    const isProxied = async (env: Record<string, string>) => {
      const { tunnels, url } = await startProxy(masterUrl);
      await (await start({ env: { HTTPS_PROXY: url, NO_PROXY: 'other', ...env } })).discovery.getServices();
      return tunnels.length > 0;
    };
    expect(await isProxied(laptop)).toBe(true);
    expect(await isProxied({ ...laptop, NO_PROXY: `${NODE_IP}/24` })).toBe(false);
    const pod = {
      KUBECONFIG: '',
      KUBERNETES_SERVICE_HOST: NODE_IP,
      KUBERNETES_SERVICE_PORT: port,
      NEST_CLOUD_KUBERNETES_CLIENT_SERVICEACCOUNTPATH: folderWith({ token, 'ca.crt': caCertData }),
    };
    expect(await isProxied(pod)).toBe(false);
  });

  test('as-groups gives the rights of each group, to the typed APIs too', async () => {
    const { masterUrl, oauthToken: token, caCertData } = (await namespace.admin()).options.client;
    const group = 'cn=läsare,dc=example';
    await namespace.kubectl('create', 'role', 'reader', '--verb=list,watch', '--resource=services');
    await namespace.kubectl('create', 'rolebinding', 'reader', '--role=reader', `--group=${group}`);
    const user = { token, as: 'ada', 'as-uid': '7', 'as-groups': ['x', group, 'y'], 'as-user-extra': { 'a/b': ['c'] } };
    const env = using(kubeconfig(masterUrl, caCertData, user));
    const { discovery, client } = await start({ env }, { client: { namespace: namespace.name } });
    await eventually(() => discovery.getServices());
    const core = await client.api(CoreV1Api);
    await core.listNamespacedService({ namespace: namespace.name });
    await expect(core.listNamespacedSecret({ namespace: namespace.name })).rejects.toMatchObject({ code: 403 });
  });
});
