import { load } from 'js-yaml';
import { parse } from 'yaml';
import { report } from '../report.js';
import { type Format, medianMs, RUNS, tenantsText, withTenants } from './tenants.js';

// As many as fit into a ConfigMap as YAML, and half of that as properties, which repeat their prefixes.
export const MOST = 8000;

/** Fetching, parsing, binding, validating and comparing an edit of every tenant. */
function reloadMs(count: number, format: Format = 'yaml'): Promise<number> {
  return withTenants(count, (environment, api) => {
    const versions = Array.from({ length: RUNS + 1 }, (_, version) => tenantsText(count, version, format));
    return medianMs(async (run) => {
      api.setConfigMap('app', { [`application.${format}`]: versions[run] ?? '' });
      if ((await environment.refresh()).length !== count) throw new Error('The edit did not arrive.');
    });
  });
}

export async function measureReloads(): Promise<void> {
  const text = tenantsText(MOST);
  const row = {
    name: `reloading ${(text.length / 2 ** 20).toFixed(1)} MiB, ${MOST * 5} keys`,
    unit: 'ms',
    ours: await reloadMs(MOST),
  };
  // Its check of unique keys is quadratic, and would flatter us.
  report({ ...row, peer: 'yaml.parse', theirs: await medianMs(() => parse(text, { uniqueKeys: false })), atMost: 1.5 });
  report({ ...row, peer: "js-yaml's load", theirs: await medianMs(() => load(text)) });
  report({ ...row, peer: 'a tenth of the keys', theirs: await reloadMs(MOST / 10), atMost: 12 });
  for (const count of [20, MOST / 2]) {
    const asYaml = { unit: 'ms', peer: 'as YAML', theirs: await reloadMs(count) };
    for (const format of ['json', 'properties'] as const)
      report({ ...asYaml, name: `reloading ${count * 5} keys as ${format}`, ours: await reloadMs(count, format) });
  }
}
