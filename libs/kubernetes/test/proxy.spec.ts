import { once } from 'node:events';
import { createServer as createHttpsServer } from 'node:https';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, test } from '@jest/globals';
import { CoreV1Api } from '@kubernetes/client-node';
import { selfSignedCertificate } from 'nest-cloud-kubernetes/testing';
import { startApi } from '../../../test/support/api.js';
import { afterTest } from '../../../test/support/app.js';
import { certificateChain } from '../../../test/support/certificates.js';
import { useFastClock } from '../../../test/support/clock.js';
import { eventually } from '../../../test/support/eventually.js';
import { kubeconfig, start, using } from './support.js';

// What a proxy answers to each message of the client, until the tunnel stands.
const HANDSHAKES = {
  http: [Buffer.from('HTTP/1.1 200 OK\r\n\r\n')],
  socks5: [Buffer.of(5, 0), Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0)],
};
const QUICK = { NEST_CLOUD_KUBERNETES_DISCOVERY_CACHELOADINGTIMEOUTSECONDS: '2' };

async function listen(onSocket: (socket: Socket) => void) {
  const sockets: Socket[] = [];
  const server = createServer((socket) => {
    sockets.push(socket.on('error', () => {}));
    onSocket(socket);
  });
  afterTest(() => (sockets.forEach((socket) => socket.destroy()), server.close()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { sockets, address: `127.0.0.1:${(server.address() as AddressInfo).port}` };
}

describe.each(['http', 'socks5'] as const)('through a proxy-url with %s', (scheme) => {
  async function proxyTo(port: number) {
    const { address } = await listen((client) => {
      const answers = [...HANDSHAKES[scheme]];
      client.on('data', function shake() {
        client.write(answers.shift()!);
        if (answers.length > 0) return;
        const server = connect(port, '127.0.0.1').on('error', () => client.destroy());
        client.off('data', shake).pipe(server).pipe(client);
      });
    });
    return `${scheme}://${address}`;
  }

  /** The kubeconfig names a port where nothing listens, so only the proxy leads to the server. */
  async function behindProxy(trusted: boolean) {
    const api = await startApi({ tls: true, token: 't' });
    const ca = trusted ? api.ca : selfSignedCertificate(['127.0.0.1']).cert;
    const config = kubeconfig('https://127.0.0.1:1', ca, { token: 't' }, { 'proxy-url': await proxyTo(api.port) });
    return { api, env: using(config) };
  }

  test('a watch outlasts the limit for connecting', async () => {
    const { api, env } = await behindProxy(true);
    const { discovery } = await start({ env }, { client: { connectionTimeout: '1s' } });
    expect(await discovery.getServices()).toEqual([]);
    await eventually(() => expect(api.openWatches).toBe(1));
    // The limit is a socket's timeout, which no fake clock reaches. Node runs it before this later timer, however late.
    await delay(1500);
    api.addService('a', { namespace: 'dev-ns' });
    await eventually(async () => expect(await discovery.getServices()).toEqual(['a']));
    expect(api.requests.map(({ verb }) => verb)).toEqual(['list', 'watch']);
  });

  test('an intermediate CA is trusted', async () => {
    const { server, intermediate } = certificateChain();
    const front = createHttpsServer(server, (_request, response) => response.writeHead(401).end());
    afterTest(() => front.close().closeAllConnections());
    await once(front.listen(0, '127.0.0.1'), 'listening');
    const cluster = { 'proxy-url': await proxyTo((front.address() as AddressInfo).port) };
    const { discovery, client } = await start({
      env: using(kubeconfig('https://127.0.0.1:1', intermediate, {}, cluster)),
    });
    await expect(discovery.getServices()).rejects.toMatchObject({ code: 'KUBERNETES_UNAUTHORIZED' });
    await expect((await client.api(CoreV1Api)).listNode()).rejects.toMatchObject({ code: 401 });
  });

  test("a named CA replaces the kubeconfig's", async () => {
    useFastClock();
    const { api, env } = await behindProxy(false);
    await expect((await start({ env: { ...env, ...QUICK } })).discovery.getServices()).rejects.toThrow();
    expect(api.requests).toEqual([]);

    const { discovery, client } = await start({ env }, { client: { caCertData: api.ca } });
    expect(await discovery.getServices()).toEqual([]);
    expect((await (await client.api(CoreV1Api)).listNode()).items).toEqual([]);
  });
});

test('a connection to a proxy that never answers is given up', async () => {
  const { sockets, address } = await listen((socket) => socket.resume());
  const env = using(kubeconfig('https://127.0.0.1:1', undefined, {}, { 'proxy-url': `http://${address}` }));
  const { discovery } = await start({ env: { ...env, ...QUICK } }, { client: { connectionTimeout: 200 } });
  await expect(discovery.getServices()).rejects.toMatchObject({ code: 'KUBERNETES_UNREACHABLE' });
  await eventually(() => expect(sockets[0].destroyed).toBe(true));
});

test('a malformed proxy-url stops the boot, and is not quoted', async () => {
  const env = using(kubeconfig('https://127.0.0.1:1', undefined, {}, { 'proxy-url': 'ada:MARKER@127.0.0.1:1' }));
  const error = await start({ env }).catch((thrown) => thrown);
  expect(error.message).toContain('is no http, https or socks5 URL');
  expect(error.message).not.toContain('MARKER');
});
