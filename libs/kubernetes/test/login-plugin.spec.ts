import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { CoreV1Api } from '@kubernetes/client-node';
import { startApi } from '../../../test/support/api.js';
import { folderWith } from '../../../test/support/app.js';
import { eventually } from '../../../test/support/eventually.js';
import { kubeconfig, ON, start } from './support.js';

const PRELUDE = `
  const fs = require('fs');
  const isFirst = fs.readFileSync(__dirname + '/pids', 'utf8') === '';
  fs.appendFileSync(__dirname + '/pids', process.pid + ' ');
  const info = JSON.parse(process.env.KUBERNETES_EXEC_INFO);
  const answer = (status) => console.log(JSON.stringify({ ...info, status: { token: 'from-plugin', ...status } }));
  const hang = () => (process.on('SIGTERM', () => {}), setTimeout(() => {}, 60_000));
`;

async function withPlugin(script: string, more = {}) {
  const api = await startApi({ tls: true, token: 'from-plugin' });
  const folder = folderWith({ 'plugin.cjs': `#!${process.execPath}\n${PRELUDE}${script}`, pids: '' });
  chmodSync(join(folder, 'plugin.cjs'), 0o755);
  const exec = { apiVersion: 'client.authentication.k8s.io/v1', command: './plugin.cjs', ...more };
  const KUBECONFIG = join(folder, 'config');
  writeFileSync(KUBECONFIG, kubeconfig(api.url, api.ca, { exec }));
  const pids = () => readFileSync(join(folder, 'pids'), 'utf8').split(' ').slice(0, -1).map(Number);
  return { api, KUBECONFIG, env: { KUBECONFIG, ...ON }, pids };
}

const ended = (pid: number) => eventually(() => expect(() => process.kill(pid, 0)).toThrow('ESRCH'));

test('a kubeconfig is left alone until Kubernetes is switched on; then its plugin runs once', async () => {
  const { api, KUBECONFIG, env, pids } = await withPlugin('answer()');
  expect(await (await start({ env: { KUBECONFIG } })).discovery.getInstances('a')).toEqual([]);
  expect([pids(), api.requests]).toEqual([[], []]);

  api.addInstance('a', { port: 1, namespace: 'dev-ns' });
  const { discovery } = await start({ env });
  expect((await Promise.all(['a', 'b', 'c'].map((name) => discovery.getInstances(name)))).flat()).toHaveLength(1);
  expect(pids()).toHaveLength(1);
});

test('it gets its arguments, its variables and, if it asks, the cluster', async () => {
  const { api, env } = await withPlugin(
    `answer({ token: [process.argv[2], process.env.REGION, info.spec.cluster.server].join() })`,
    { args: ['get-token'], env: [{ name: 'REGION', value: 'north' }], provideClusterInfo: true },
  );
  api.faults.setToken(`get-token,north,${api.url}`);
  expect(await (await start({ env })).discovery.getServices()).toEqual([]);
});

test('one that hangs is named in the log, killed, and started again', async () => {
  const { env, pids } = await withPlugin('isFirst ? hang() : answer()');
  const { discovery, logs } = await start({ env }, { client: { loginTimeout: '3s', requestTimeout: '1s' } });
  await eventually(async () => expect(await discovery.getServices()).toEqual([]), 30_000);
  expect(logs.join()).toContain('login has not finished');
  await ended(pids()[0]);
});

test('closing the app kills it', async () => {
  const { env, pids } = await withPlugin('hang()');
  const { app, client } = await start({ env });
  const outcome = client.kubeConfig().catch((error) => error.code);
  await eventually(() => expect(pids()).toHaveLength(1));
  await app.close();
  expect(await outcome).toBe('CLOSED');
  await ended(pids()[0]);
});

test('an expired token is not sent, not even by the typed APIs', async () => {
  const { env } = await withPlugin(`answer(isFirst && { token: 'old', expirationTimestamp: new Date() })`);
  const core = await (await start({ env })).client.api(CoreV1Api);
  expect((await core.listNode()).items).toEqual([]);
});

test('a rejected token is replaced, and if that fails the log says why', async () => {
  const { env } = await withPlugin(
    `isFirst ? answer({ token: 'old' }) : (console.error('Session ended'), process.exit(3))`,
  );
  const { discovery, logs } = await start({ env });
  await expect(discovery.getServices()).rejects.toThrow();
  expect(logs.join()).toContain('failed with 3: "Session ended"');
});

test('it is not run when the settings give a token', async () => {
  const { env, pids } = await withPlugin('process.exit(1)');
  expect(await (await start({ env }, { client: { oauthToken: 'from-plugin' } })).discovery.getServices()).toEqual([]);
  expect(pids()).toEqual([]);
});

test.each([
  ['prints no JSON', `console.log('MARKER')`, {}, 'its plugin printed no ExecCredential'],
  ['prints no token', `console.log('{"status":{"tokn":"MARKER"}}')`, {}, 'its plugin printed no ExecCredential'],
  ['prompts', `process.stdin.resume().on('end', () => process.exit(1))`, { args: ['MARKER'] }, 'failed with 1.'],
  ['is absent', '', { command: './absent', installHint: 'Ask your admin' }, 'is not installed ("Ask your admin")'],
])('one that %s fails at once, and neither output nor arguments are quoted', async (_, script, exec, message) => {
  const { discovery, logs } = await start(await withPlugin(script, exec));
  await expect(discovery.getServices()).rejects.toThrow(message);
  expect(logs.join()).not.toContain('MARKER');
});
