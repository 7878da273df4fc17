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
    ['main-modules', []],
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
    const [ours, theirs] = [of('main-modules') - of('terminus'), of('client-node') - of('terminus')];
    report({
      name: `${name} that the main modules add`,
      unit,
      ours,
      peer: 'importing @kubernetes/client-node',
      theirs,
      atMost: 0.5,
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
