import { ConfigMapModule, defineConfig, Environment, type LiveConfig } from 'nest-cloud-kubernetes/config';
import { KubernetesModule } from 'nest-cloud-kubernetes/kubernetes';
import { EmbeddedApiServer } from 'nest-cloud-kubernetes/testing';
import { z } from 'zod';
import { applicationOf } from '../application.js';
import { median } from '../report.js';

export type Format = 'yaml' | 'json' | 'properties';

export const RUNS: number = process.env.BENCH_SMOKE ? 1 : 7;
const Tenant = z.object({ rateLimit: z.number(), enabled: z.boolean(), url: z.string(), regions: z.array(z.string()) });
export const Tenants = defineConfig('tenants', z.record(z.string(), Tenant));

/** Five keys for each tenant, and in YAML about 130 bytes. Every rate limit differs from one `version` to the next. */
export function tenantsText(count: number, version = 0, format: Format = 'yaml'): string {
  const tenants = Array.from({ length: count }, (_, i) => ({
    name: `tenant-${i}`,
    limit: i + version,
    url: `https://t${i}.example.com/api`,
  }));
  if (format === 'json') {
    const entries = tenants.map(({ name, limit, url }) => [
      name,
      { 'rate-limit': limit, enabled: true, url, regions: ['eu', 'us'] },
    ]);
    return JSON.stringify({ tenants: Object.fromEntries(entries) });
  }
  if (format === 'properties') {
    const lines = tenants.flatMap(({ name, limit, url }) =>
      [`rate-limit=${limit}`, 'enabled=true', `url=${url}`, 'regions[0]=eu', 'regions[1]=us'].map(
        (line) => `tenants.${name}.${line}`,
      ),
    );
    return lines.join('\n');
  }
  const blocks = tenants.map(
    ({ name, limit, url }) =>
      `  ${name}:\n    rate-limit: ${limit}\n    enabled: true\n    url: ${url}\n    regions:\n      - eu\n      - us\n`,
  );
  return `tenants:\n${blocks.join('')}`;
}

export async function medianMs(work: (run: number) => unknown): Promise<number> {
  const samples: number[] = [];
  for (let run = 1; run <= RUNS; run++) {
    const startedAt = performance.now();
    await work(run);
    samples.push(performance.now() - startedAt);
  }
  return median(samples);
}

export async function withTenants<T>(
  count: number,
  work: (environment: Environment, api: EmbeddedApiServer, live: LiveConfig<typeof Tenants>) => Promise<T>,
): Promise<T> {
  const api = await EmbeddedApiServer.start();
  api.setConfigMap('app', { 'application.yaml': tenantsText(count) });
  const app = await applicationOf(
    KubernetesModule.forRoot(api.options),
    ConfigMapModule.forRoot({ name: 'app', schemas: [Tenants], reload: false }),
  );
  const result = await work(app.get(Environment), api, app.get(Tenants.token));
  await app.close();
  await api.close();
  return result;
}
