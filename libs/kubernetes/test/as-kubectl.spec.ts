import { once } from 'node:events';
import { createServer as createProxy, type IncomingMessage } from 'node:http';
import { createServer } from 'node:https';
import { type AddressInfo, connect } from 'node:net';
import { pipeline } from 'node:stream';
import { describe, expect, test } from '@jest/globals';
import { CoreV1Api } from '@kubernetes/client-node';
import { afterTest } from '../../../test/support/app.js';
import { certificateChain } from '../../../test/support/certificates.js';
import { kubeconfig, start, using } from './support.js';

const chain = certificateChain();
const QUICK = { NEST_CLOUD_KUBERNETES_DISCOVERY_CACHELOADINGTIMEOUTSECONDS: '1' };

/** Lists nothing, and keeps the headers as they came. */
async function startServer() {
  const requests: IncomingMessage[] = [];
  const server = createServer(chain.server, (request, response) => {
    if (request.url?.includes('watch=true')) return response.flushHeaders();
    requests.push(request);
    response.setHeader('content-type', 'application/json').end('{"metadata":{"resourceVersion":"1"},"items":[]}');
  });
  afterTest(() => server.close().closeAllConnections());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  return { requests, port, url: `https://127.0.0.1:${port}` };
}

/** Leads every tunnel to `port`, whichever host is asked for. */
async function startProxy(port: number) {
  const asked: unknown[] = [];
  const proxy = createProxy().on('connect', (request, client) => {
    asked.push(request.url);
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(client, connect(port, '127.0.0.1'), client, () => {});
  });
  afterTest(() => proxy.close());
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  return { asked, address: `127.0.0.1:${(proxy.address() as AddressInfo).port}` };
}

async function listBothWays(env: Record<string, string>) {
  const { discovery, client, logs } = await start({ env: { ...env, ...QUICK } });
  expect(await discovery.getServices()).toEqual([]);
  expect((await (await client.api(CoreV1Api)).listNode()).items).toEqual([]);
  return logs;
}

describe('a CA that is no root', () => {
  test.each([
    ['the intermediate', chain.intermediate],
    ['a bundle with Windows line ends', `# ours\n${chain.sibling}${chain.intermediate}`.replaceAll('\n', '\r\n')],
    ["the server's own certificate", chain.leaf],
    ['the root', chain.root],
  ])('%s is trusted, by the typed APIs too', async (_title, ca) => {
    await listBothWays(using(kubeconfig((await startServer()).url, ca, {})));
  });

  test.each([
    ['another CA under the same root', chain.sibling, {}],
    ['another name', chain.intermediate, { 'tls-server-name': 'other' }],
  ])('does not vouch for %s', async (_title, ca, cluster) => {
    const { url, requests } = await startServer();
    const { client } = await start({ env: using(kubeconfig(url, ca, {}, cluster)) });
    await expect((await client.api(CoreV1Api)).listNode()).rejects.toThrow(/certificate|altnames/);
    expect(requests).toEqual([]);
  });
});

test('impersonation sends each group and each extra value as a header of its own', async () => {
  const { url, requests } = await startServer();
  const user = {
    as: 'jörg',
    'as-uid': '7',
    'as-groups': ['dev', 'cn=ops,dc=example', 'qa'],
    'as-user-extra': { 'example.com/Scopes': ['a', 'b'] },
  };
  await listBothWays(using(kubeconfig(url, chain.root, user)));
  expect(requests).toHaveLength(2);
  for (const { headersDistinct } of requests) {
    expect({ ...headersDistinct }).toMatchObject({
      'impersonate-user': [Buffer.from('jörg').toString('latin1')],
      'impersonate-uid': ['7'],
      'impersonate-group': user['as-groups'],
      'impersonate-extra-example.com%2fscopes': ['a', 'b'],
    });
  }
});

describe('HTTPS_PROXY', () => {
  test('leads to the server, and the log says so', async () => {
    const { asked, address } = await startProxy((await startServer()).port);
    // Only the proxy hears this name.
    const config = kubeconfig('https://api.invalid', chain.root, {}, { 'tls-server-name': 'localhost' });
    const logs = await listBothWays({ ...using(config), HTTPS_PROXY: address, NO_PROXY: '.example.com' });
    expect(asked).toContain('api.invalid:443');
    expect(logs).toContainEqual(expect.stringContaining('the proxy in HTTPS_PROXY'));
  });
});
