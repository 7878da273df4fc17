import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { EmbeddedApiServer } from 'nest-cloud-kubernetes/testing';
import { median, progress, report } from '../report.js';
import { type Reading, startSubject, type Variant } from './subject.js';

const TOKEN = 'bench';

/** What the main modules add to a Nest and terminus app in a pod, beside what importing the official client adds. */
export async function measureBoot(rounds: number): Promise<void> {
  progress('boot');
  const api = await EmbeddedApiServer.start({ tls: true, token: TOKEN });
  api.setConfigMap('orders', { 'application.yaml': 'greeting: hello' });
  const account = mkdtempSync(join(tmpdir(), 'bench-account-'));
  const readings = new Map<Variant, Reading[]>([
    ['terminus', []],
    ['client-node', []],
    ['subpaths', []],
    ['root', []],
    ['with-balancer', []],
  ]);
  try {
    const env = podVariables(api, account);
    for (let round = 0; round < rounds; round++) {
      for (const [variant, taken] of readings) {
        const subject = await startSubject(variant, env);
        taken.push(subject);
        await subject.stop();
      }
    }
  } finally {
    rmSync(account, { recursive: true });
    await api.close();
  }

  for (const [measure, name, unit] of [
    ['bootMs', 'boot time', 'ms'],
    ['rssMb', 'memory', 'MB'],
  ] as const) {
    const of = (variant: Variant): number => median(readings.get(variant)?.map((reading) => reading[measure]) ?? []);
    const peer = { unit, peer: 'importing @kubernetes/client-node', theirs: of('client-node') - of('terminus') };
    report({
      ...peer,
      name: `${name} that the four main modules add`,
      ours: of('subpaths') - of('terminus'),
      atMost: 0.5,
    });
    report({ ...peer, name: `${name} that they add from the package root`, ours: of('root') - of('terminus') });
    report({
      ...peer,
      name: `${name} that they add from there, with the balancer`,
      ours: of('with-balancer') - of('terminus'),
    });
  }
}

function podVariables(api: EmbeddedApiServer, account: string): Record<string, string> {
  const files = { token: TOKEN, namespace: 'default', 'ca.crt': api.ca ?? '' };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(account, name), content);
  const { hostname, port } = new URL(api.options.client.masterUrl);
  return {
    KUBERNETES_SERVICE_HOST: hostname,
    KUBERNETES_SERVICE_PORT: port,
    NEST_CLOUD_KUBERNETES_CLIENT_SERVICEACCOUNTPATH: account,
  };
}
