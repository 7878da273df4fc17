import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { afterTest, folderWith } from '../support/app.js';
import { output, ROOT } from './support/commands.js';
import { describePods, kubectl } from './support/harness.js';
import { samplesImage } from './support/samples.js';

/** The lab as the context `minikube`, beside a current context that leads nowhere. */
async function kubeconfig() {
  const config = JSON.parse(await kubectl(['config', 'view', '--flatten', '-o=json']));
  config.clusters.push({ name: 'production', cluster: { server: 'https://127.0.0.1:1' } });
  config.contexts = [
    { ...config.contexts[0], name: 'minikube' },
    { name: 'production', context: { cluster: 'production' } },
  ];
  return JSON.stringify({ ...config, 'current-context': 'production' });
}

describePods('npm run minikube, with a stand-in for minikube', () => {
  test('deploys until the printed URL answers, and a second run brings new pods', async () => {
    // Fills the layer cache, so that the script's builds are quick.
    await samplesImage();
    const folder = folderWith({ kubeconfig: await kubeconfig(), log: '' });
    const env = {
      PATH: `${join(ROOT, 'test/cluster/stand-in')}:${process.env.PATH}`,
      KUBECONFIG: join(folder, 'kubeconfig'),
      MINIKUBE_LOG: join(folder, 'log'),
      MINIKUBE_PROFILE: undefined,
    };
    afterTest(() => kubectl(['delete', 'namespace', 'nest-cloud-samples', '--ignore-not-found']));
    const deployAndCall = async () => {
      const [, url] = /answers at (\S+)/.exec(await output('npm', ['run', 'minikube'], { env })) ?? [];
      return (await (await fetch(`${url}/message/send/hi`)).json()) as { pod: string };
    };

    const first = await deployAndCall();
    expect(first).toMatchObject({ message: 'send message complete, hi', greeting: 'Hello from the ConfigMap' });
    const second = await deployAndCall();
    const replicaSetOf = ({ pod }: { pod: string }) => pod.replace(/-\w+$/, '');
    expect(replicaSetOf(second)).not.toBe(replicaSetOf(first));
    expect(readFileSync(env.MINIKUBE_LOG, 'utf8').match(/ start /g)).toHaveLength(1);
  }, 900_000);
});
