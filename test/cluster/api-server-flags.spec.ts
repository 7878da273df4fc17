import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { CoreV1Api } from '@kubernetes/client-node';
import { kubeconfig, start, using } from '../../libs/kubernetes/test/support.js';
import { afterTest, folderWith } from '../support/app.js';
import { certificateChain } from '../support/certificates.js';
import { eventually } from '../support/eventually.js';
import { freePort } from '../support/free-port.js';
import { output } from './support/commands.js';
import { describeLab } from './support/harness.js';

/** A second API server, with a store of its own in the lab's etcd, so that its flags disturb no other test. */
async function startApiServer(...flags: string[]) {
  const { server, intermediate } = certificateChain();
  const files = folderWith({ cert: server.cert, key: server.key, tokens: 'token,admin,admin,system:masters\n' });
  const [cert, key, tokens] = ['cert', 'key', 'tokens'].map((name) => join(files, name));
  const port = await freePort();
  const args = `--etcd-servers=http://127.0.0.1:2379 --etcd-prefix=/own-${Date.now()} --endpoint-reconciler-type=none
    --bind-address=127.0.0.1 --secure-port=${port} --tls-cert-file=${cert} --tls-private-key-file=${key}
    --token-auth-file=${tokens} --service-account-key-file=${cert} --service-account-signing-key-file=${key}
    --service-account-issuer=https://own --service-cluster-ip-range=10.97.0.0/16`;
  const child = spawn('kube-apiserver', [...args.split(/\s+/), ...flags], { stdio: ['ignore', 'ignore', 'pipe'] });
  let log = '';
  child.stderr.on('data', (chunk) => (log = (log + String(chunk)).slice(-2000)));
  const exited = once(child, 'exit');
  afterTest(() => (child.kill('SIGKILL'), exited));
  const env = using(kubeconfig(`https://127.0.0.1:${port}`, intermediate, { token: 'token' }));
  const kubectl = (...words: string[]) => output('kubectl', [`--kubeconfig=${env.KUBECONFIG}`, ...words]);
  await eventually(() => child.exitCode ?? kubectl('get', '--raw=/readyz'), 90_000);
  if (child.exitCode !== null) throw new Error(`kube-apiserver ended: ${log}`);
  await kubectl('create', 'namespace', 'dev-ns');
  return { env, kubectl };
}

describeLab('a real API server with an intermediate CA and --goaway-chance', () => {
  test('is trusted as by kubectl, and its GOAWAYs go unnoticed', async () => {
    const { env, kubectl } = await startApiServer('--goaway-chance=0.02');
    const { discovery, client, logs } = await start({ env });
    expect((await (await client.api(CoreV1Api)).listNode()).items).toEqual([]);

    // Some 400 requests, of which one in fifty draws a GOAWAY.
    const stale: string[] = [];
    const names = Array.from({ length: 100 }, (_, i) => `s${i}`);
    for (const name of names) discovery.watchState(name).subscribe((state) => state.stale && stale.push(name));
    await Promise.all(names.map((name) => discovery.getState(name)));
    // The silence is the input here: a connection that does not answer for 10 s counts as dead.
    await delay(12_000);
    for (const name of ['s0', 's50', 's99']) {
      await kubectl('create', 'service', 'clusterip', name, '--tcp=80');
      await eventually(async () => expect((await discovery.getState(name)).absence?.reason).toBe('none-ready'));
    }
    expect([stale, logs.filter((line) => !line.startsWith('LOG'))]).toEqual([[], []]);
  });
});
