import { writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { once } from 'node:events';
import { delimiter, join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { CoreV1Api } from '@kubernetes/client-node';
import { Pod } from 'nest-cloud-kubernetes/kubernetes';
import { selfSignedCertificate } from 'nest-cloud-kubernetes/testing';
import { afterTest, folderWith } from '../../../test/support/app.js';
import { asPodOf, startApi } from '../../../test/support/api.js';
import { eventually } from '../../../test/support/eventually.js';
import { kubeconfig, ON, start, using } from './support.js';

describe('in a pod', () => {
  test.each(['127.0.0.1', '::1'] as const)(
    'the service account reaches the server at %s, and a rotated token is read again',
    async (host) => {
      const api = await startApi({ tls: true, token: 'T1', namespace: 'shop', host });
      const { env, tokenFile } = asPodOf(api, 'T1');
      api.addInstance('a', { port: 1 });
      const { discovery, client } = await start({ env });
      expect(client.namespace).toBe('shop');
      expect(await discovery.getInstances('a')).toHaveLength(1);

      writeFileSync(tokenFile, 'T2\n');
      api.faults.setToken('T2');
      api.faults.dropWatches();
      api.addInstance('a', { port: 2 });
      await eventually(async () => expect(await discovery.getInstances('a')).toHaveLength(2));
      expect((await (await client.api(CoreV1Api)).listNamespacedService({ namespace: 'shop' })).items).toHaveLength(1);
    },
  );

  test('the namespace is the setting, else the variable', async () => {
    const { env } = asPodOf(await startApi({ tls: true }));
    const named = { ...env, KUBERNETES_NAMESPACE: 'variable' };
    expect((await start({ env: named })).client.namespace).toBe('variable');
    expect((await start({ env: named }, { client: { namespace: 'setting' } })).client.namespace).toBe('setting');
  });

  test("a named URL beats the service account, and does not get the pod's token", async () => {
    const [own, named] = [await startApi({ tls: true }), await startApi()];
    const { discovery } = await start(asPodOf(own, 'private'), { client: { masterUrl: named.url } });
    await discovery.getServices();
    expect(own.requests).toEqual([]);
    expect(named.requests[0]).toMatchObject({ verb: 'list', token: undefined });
  });

  test('switched off, nothing is sent', async () => {
    const api = await startApi({ tls: true });
    const { app, discovery, client } = await start({
      env: { ...asPodOf(api).env, NEST_CLOUD_KUBERNETES_ENABLED: 'false' },
    });
    expect((await discovery.getState('a')).absence?.reason).toBe('switched-off');
    expect(await app.get(Pod).describe()).toEqual({ inside: false });
    await expect(client.kubeConfig()).rejects.toMatchObject({ code: 'KUBERNETES_OFF' });
    expect(api.openConnections).toBe(0);
  });

  test('without a token it boots, and a look-up says what is missing', async () => {
    const { discovery } = await start(asPodOf(await startApi({ tls: true }), ''));
    await expect(discovery.getInstances('a')).rejects.toThrow(/automountServiceAccountToken/);
  });

  test('Pod knows itself from its token, and more if it may ask', async () => {
    const api = await startApi({ tls: true });
    const claims = {
      'kubernetes.io': { pod: { name: 'web-1' }, node: { name: 'n1' }, serviceaccount: { name: 'web' } },
    };
    const input = asPodOf(api, `e30.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.x`);
    api.apply({
      kind: 'Pod',
      metadata: { name: 'web-1', labels: { app: 'web' } },
      status: { podIP: '10.0.0.5', hostIP: '10.1.0.1' },
    });
    const known = { inside: true, namespace: 'default', podName: 'web-1', nodeName: 'n1', serviceAccount: 'web' };
    expect(await (await start(input)).app.get(Pod).describe()).toEqual({
      ...known,
      podIp: '10.0.0.5',
      hostIp: '10.1.0.1',
      labels: { app: 'web' },
    });

    api.faults.allow([]);
    const refused = await (await start(input)).app.get(Pod).describe();
    expect([refused, refused.labels]).toEqual([expect.objectContaining(known), undefined]);
  });
});

describe('outside a pod', () => {
  test("a kubeconfig's tokenFile is found beside it, and read again as it rotates", async () => {
    const api = await startApi({ tls: true, token: 'T1' });
    const folder = folderWith({ config: kubeconfig(api.url, api.ca, { tokenFile: 'token' }), token: 'T1\n' });
    const { discovery } = await start({ env: { KUBECONFIG: join(folder, 'config'), ...ON } });
    expect(await discovery.getServices()).toEqual([]);

    writeFileSync(join(folder, 'token'), 'T2\n');
    api.faults.setToken('T2');
    api.faults.dropWatches();
    api.addInstance('a', { port: 1, namespace: 'dev-ns' });
    await eventually(async () => expect(await discovery.getInstances('a')).toHaveLength(1));
  });

  test('several files merge as for kubectl, a context can be named, and plain http works', async () => {
    const api = await startApi();
    api.addService('a', { namespace: 'uat-ns' });
    const folder = folderWith({
      first: kubeconfig(api.url, undefined, {}),
      second: kubeconfig('http://127.0.0.1:1', undefined, {}),
    });
    const KUBECONFIG = ['absent', 'first', 'second'].map((name) => join(folder, name)).join(delimiter);
    const { discovery } = await start({ env: { KUBECONFIG, ...ON } }, { client: { context: 'uat' } });
    expect(await discovery.getServices()).toEqual(['a']);
    await expect(start({ env: { KUBECONFIG, ...ON } }, { client: { context: 'prod' } })).rejects.toThrow(
      /"prod" .* names no cluster/,
    );
  });

  test('a client certificate is presented, to a server without HTTP/2 under a path', async () => {
    const [own, user] = [selfSignedCertificate(['127.0.0.1']), selfSignedCertificate(['ada'])];
    const server = createServer({ ...own, ca: user.cert, requestCert: true }, (request, response) => {
      const items = request.url?.startsWith('/k8s/api/v1/namespaces/dev-ns/services?')
        ? [{ metadata: { name: 'a' } }]
        : [];
      if (!request.url?.includes('watch=')) response.end(JSON.stringify({ metadata: { resourceVersion: '1' }, items }));
    }).listen(0, '127.0.0.1');
    afterTest(() => (server.closeAllConnections(), server.close()));
    await once(server, 'listening');
    const credentials = { 'client-certificate-data': btoa(user.cert), 'client-key-data': btoa(user.key) };
    const folder = folderWith({
      config: kubeconfig(`https://127.0.0.1:${(server.address() as any).port}/k8s`, own.cert, credentials),
    });
    expect(await (await start({ env: { KUBECONFIG: join(folder, 'config'), ...ON } })).discovery.getServices()).toEqual(
      ['a'],
    );
  });

  test("a context with no user still gives its cluster's CA", async () => {
    const api = await startApi({ tls: true, token: 't' });
    const config = JSON.stringify({ ...JSON.parse(kubeconfig(api.url, api.ca, {})), users: [] });
    const { discovery } = await start({ env: using(config) }, { client: { oauthToken: 't' } });
    expect(await discovery.getServices()).toEqual([]);
  });

  test('a named CA is checked, even if the kubeconfig skips the check', async () => {
    const api = await startApi({ tls: true });
    const env = using(kubeconfig(api.url, undefined, {}, { 'insecure-skip-tls-verify': true }));
    expect(await (await start({ env })).discovery.getServices()).toEqual([]);
    const { client } = await start({ env }, { client: { caCertData: selfSignedCertificate(['other']).cert } });
    await expect((await client.api(CoreV1Api)).listNode()).rejects.toThrow(/self.signed certificate/);
  });

  test('with no kubeconfig the boot stops instead of guessing an address', async () => {
    await expect(start({ env: ON })).rejects.toMatchObject({ code: 'KUBERNETES_NO_CONNECTION' });
  });

  test("a server whose certificate is not the CA's gets no token", async () => {
    const api = await startApi({ tls: true, token: 't' });
    const env = {
      ...api.env,
      NEST_CLOUD_KUBERNETES_CLIENT_CACERTDATA: '',
      NEST_CLOUD_KUBERNETES_DISCOVERY_CACHELOADINGTIMEOUTSECONDS: '1',
    };
    await expect((await start({ env })).discovery.getServices()).rejects.toThrow(/self.signed certificate/);
    expect(api.requests).toEqual([]);
  });
});

test('a misspelt key is reported with the nearest name, and a meaningless one as ignored', async () => {
  const yaml =
    'spring.cloud.kubernetes:\n  discovery: {primary-prot-name: a, use-endpoint-slices: true}\n  discvery.enabled: true\n  client.request-timeout: 1s';
  const { logs } = await start({
    files: { 'application.yaml': yaml },
    env: { NEST_CLOUD_KUBERNETES_CLIENT_NAMESPCE: 'x', NEST_CLOUD_KUBERNETES_CLIENT_USER_AGENT: 'x' },
  });
  expect(logs.filter((line) => line.startsWith('WARN')).sort()).toEqual([
    expect.stringMatching(
      /variable NEST_CLOUD_KUBERNETES_CLIENT_NAMESPCE.* Did you mean nest.cloud.kubernetes.client.namespace\?/,
    ),
    expect.stringMatching(
      /primary-prot-name" \(application.yaml, line 2\) .* Did you mean nest.cloud.kubernetes.discovery.primary-port-name\?/,
    ),
    expect.stringMatching(/use-endpoint-slices.* is ignored: /),
    expect.stringMatching(/discvery.* Did you mean nest.cloud.kubernetes.discovery.enabled\?/),
  ]);
});
