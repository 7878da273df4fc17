import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, jest, test } from '@jest/globals';
import { EmbeddedApiServer } from 'nest-cloud-kubernetes/testing';
import { afterTest, folderWith } from '../support/app.js';
import { startNode } from '../support/process.js';

jest.setTimeout(120_000);

function startSample(app: string, env: Record<string, string>) {
  const main = resolve('dist/apps', app, 'src/main.js');
  const sample = startNode([main], { cwd: join('apps', app), env: { SERVER_PORT: '0', ...env } });
  return { ...sample, url: () => sample.printed(/\[Main\] Listening on (\S+)\s/) };
}

async function startApi() {
  const api = await EmbeddedApiServer.start({ tls: true });
  afterTest(() => api.close());
  return api;
}

test("outside a cluster the apps boot, find each other by a fixed address, and leave the kubeconfig's cluster alone", async () => {
  const api = await startApi();
  const folder = folderWith();
  const ran = join(folder, 'credential-helper-ran');
  const exec = { apiVersion: 'client.authentication.k8s.io/v1', command: 'touch', args: [ran] };
  const kubeconfig = JSON.stringify({
    'current-context': 'production',
    contexts: [{ name: 'production', context: { cluster: 'production', user: 'me' } }],
    clusters: [{ name: 'production', cluster: { server: api.url, 'insecure-skip-tls-verify': true } }],
    users: [{ name: 'me', user: { exec } }],
  });
  const KUBECONFIG = join(folderWith({ kubeconfig }), 'kubeconfig');

  const provider = startSample('provider', { KUBECONFIG });
  const consumer = startSample('consumer', { KUBECONFIG, PROVIDER_URL: await provider.url() });
  const url = await consumer.url();
  expect(await (await fetch(`${url}/message/send/a%2Fb%20%C5%BC`)).json()).toMatchObject({
    message: 'send message complete, a/b ż',
    greeting: 'Hello from application.yaml',
  });
  expect(await (await fetch(`${url}/service`)).json()).toEqual(['provider']);
  expect((await fetch(`${url}/instance`)).status).toBe(400);
  expect((await fetch(`${url}/health/readiness`)).status).toBe(200);
  expect(consumer.output()).toContain('Active profiles: default');

  expect([await consumer.stop(), await provider.stop()]).toEqual([0, 0]);
  expect(api.requests).toEqual([]);
  expect(existsSync(ran)).toBe(false);
});

test('the job exits by itself: with 1 while there is no provider, and with 0 once there is', async () => {
  const api = await startApi();
  api.setConfigMap('job', { 'job.messages': 'one, two' });
  api.setConfigMap('provider', {});
  const provider = startSample('provider', api.env);
  expect(await startSample('job', api.env).exitCode).toBe(1);

  api.addInstance('provider', { port: Number(new URL(await provider.url()).port) });
  const job = startSample('job', api.env);
  expect([await job.exitCode, job.output()]).toEqual([0, expect.stringMatching(/complete, one[^]*complete, two/)]);
});

test('npm run minikube names the tools that are missing', async () => {
  const script = startNode(['scripts/minikube.js'], { env: { PATH: folderWith() } });
  expect(await script.exitCode).toBe(1);
  expect(script.output()).toMatch(/minikube is not on the PATH.*\nkubectl is not on the PATH/);
});
