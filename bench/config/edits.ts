import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { ConfigMapModule, defineConfig, Environment } from 'nest-cloud-kubernetes/config';
import { KubernetesModule } from 'nest-cloud-kubernetes/kubernetes';
import { EmbeddedApiServer } from 'nest-cloud-kubernetes/testing';
import { firstValueFrom, timeout } from 'rxjs';
import { z } from 'zod';
import { applicationOf } from '../application.js';
import { median, report } from '../report.js';
import { MOST } from './reloads.js';
import { medianMs, RUNS, Tenants, tenantsText } from './tenants.js';

const Db = defineConfig('db', z.object({ password: z.string().default('') }));

/** From an edit to its notification: the time in all, and the longest that the event loop stood still. */
async function timeEdits(
  environment: Environment,
  edit: (run: number) => void,
): Promise<{ all: number; block: number }> {
  const [all, blocks]: [number[], number[]] = [[], []];
  for (let run = 1; run <= RUNS; run++) {
    let isDone = false;
    const changed = firstValueFrom(environment.changes.pipe(timeout(20_000))).finally(() => (isDone = true));
    edit(run);
    const startedAt = performance.now();
    let longest = 0;
    for (let last = startedAt; !isDone; last = performance.now()) {
      await new Promise(setImmediate);
      longest = Math.max(longest, performance.now() - last);
    }
    await changed;
    all.push(performance.now() - startedAt);
    blocks.push(longest);
  }
  return { all: median(all), block: median(blocks) };
}

async function editsBeside(count: number): Promise<Record<'large' | 'small', { all: number; block: number }>> {
  const text = tenantsText(count);
  const api = await EmbeddedApiServer.start();
  api.setConfigMap('app', { 'application.yaml': text });
  api.setSecret('db', {});
  const app = await applicationOf(
    KubernetesModule.forRoot(api.options),
    ConfigMapModule.forRoot({ name: 'app', secrets: ['db'], schemas: [Tenants, Db], reload: { debounce: 0 } }),
  );
  const environment = app.get(Environment);
  const small = await timeEdits(environment, (run) => api.setSecret('db', { DB_PASSWORD: `password-${run}` }));
  const large = await timeEdits(environment, (run) =>
    api.setConfigMap('app', { 'application.yaml': text.replace(`limit: ${count / 2}\n`, `limit: ${run}\n`) }),
  );
  await app.close();
  await api.close();
  return { large, small };
}

export async function measureSmallEdits(): Promise<void> {
  const [alone, beside] = [await editsBeside(20), await editsBeside(MOST)];
  const text = tenantsText(MOST);
  const parse = { unit: 'ms', peer: "js-yaml's load", theirs: await medianMs(() => load(text)) };
  report({ ...parse, name: 'longest block for one key of 1 MiB', ours: beside.large.block, atMost: 1.5 });
  report({ ...parse, name: 'that edit in all', ours: beside.large.all });
  report({
    name: 'an edit of a Secret beside 1 MiB',
    unit: 'ms',
    ours: beside.small.all,
    peer: 'beside 100 keys',
    theirs: alone.small.all,
    atMost: 2,
  });
}

async function measureMount(
  name: string,
  files: (run: number) => Record<string, string>,
  floor: (text: string) => unknown,
): Promise<void> {
  const mount = mkdtempSync(join(tmpdir(), 'bench-mount-'));
  for (let run = 0; run <= RUNS; run++) {
    mkdirSync(join(mount, `..${run}`));
    for (const [file, text] of Object.entries(files(run))) writeFileSync(join(mount, `..${run}`, file), text);
  }
  const publish = (run: number): void => {
    symlinkSync(`..${run}`, join(mount, '..next'));
    renameSync(join(mount, '..next'), join(mount, '..data'));
  };
  publish(0);
  const app = await applicationOf(ConfigMapModule.forRoot({ paths: [mount], reload: { debounce: 0 } }));
  const { block } = await timeEdits(app.get(Environment), publish);
  const folder = join(mount, '..data');
  const theirs = await medianMs(() =>
    readdirSync(folder).map((file) => floor(readFileSync(join(folder, file), 'utf8'))),
  );
  report({
    name: `longest block for one key of a mount of ${name}`,
    unit: 'ms',
    ours: block,
    peer: 'reading and parsing it',
    theirs,
  });
  await app.close();
  rmSync(mount, { recursive: true });
}

export async function measureMounts(): Promise<void> {
  const text = tenantsText(MOST);
  await measureMount('1 MiB', (run) => ({ 'application.yaml': `${text}run: ${run}\n` }), load);
  const keys = Object.fromEntries(Array.from({ length: 999 }, (_, i) => [`KEY_${i}_NAME`, `value ${i}`]));
  await measureMount('1,000 files', (run) => ({ ...keys, run: `${run}` }), String);
}
