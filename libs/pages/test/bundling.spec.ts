import { mkdtempSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { expect, test } from '@jest/globals';
import { build } from 'rolldown';
import { afterTest } from '../../../test/support/app.js';
import { describeInBrowser } from '../../../test/support/browser.js';
import { startNode } from '../../../test/support/process.js';
import { DASHBOARDS, scriptModule } from '../bundle.js';

test.each(DASHBOARDS)('$target is up to date (else run `node libs/pages/bundle.js`)', async ({ entry, target }) => {
  expect(readFileSync(target, 'utf8').replaceAll('\r\n', '\n')).toBe(await scriptModule(entry));
});

describeInBrowser('in an app that is bundled, minified and compiled for an older engine', (open) => {
  test('both dashboards work', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'bundled-'));
    afterTest(() => rmSync(folder, { recursive: true }));
    await build({
      input: 'libs/pages/test/both-dashboards.ts',
      platform: 'node',
      tsconfig: 'tsconfig.json',
      external: /^(?!nest-cloud-kubernetes|@oxc-project)[@a-z][^.]*$/,
      transform: { target: 'es2020' },
      output: { file: join(folder, 'main.mjs'), minify: true, codeSplitting: false },
    });
    symlinkSync(resolve('node_modules'), join(folder, 'node_modules'), 'junction');
    const url = await startNode([join(folder, 'main.mjs')]).printed(/Serving at (\S+)\n/);

    for (const [path, text] of [
      ['/dashboard', 'outside a pod'],
      ['/', 'Nothing has registered yet.'],
    ]) {
      const { page, problems } = await open(url + path);
      await page.getByText(text).waitFor();
      expect(problems).toEqual([]);
    }
  }, 120_000);
});
