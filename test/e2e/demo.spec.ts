import { execSync } from 'node:child_process';
import { chmodSync, cpSync, readFileSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, jest, test } from '@jest/globals';
import { folderWith } from '../support/app.js';
import { eventually } from '../support/eventually.js';
import { startNode } from '../support/process.js';

jest.setTimeout(120_000);
const DEMO = 'dist/scripts/demo/main.js';

test('without a terminal the demo shows its steps and exits, even on a runner that is a pod', async () => {
  const demo = startNode([DEMO], { env: { KUBERNETES_SERVICE_HOST: '127.0.0.1', KUBERNETES_SERVICE_PORT: '1' } });
  expect([await demo.exitCode, demo.output()]).toEqual([0, expect.stringContaining('Every step worked.')]);
  expect(demo.output()).toMatch(/all three\n( +process-\d+ #+ \d+\n){3}/);
  expect(demo.output()).toMatch(/all \d+ calls were answered/);
  expect(demo.output().match(/now says "Good morning"/g)).toHaveLength(2);
});

test('it exits non-zero when a step fails', async () => {
  const copy = folderWith({ 'apps/provider/application.yaml': 'not: [yaml', 'apps/consumer/application.yaml': '' });
  for (const entry of ['dist', 'package.json']) cpSync(entry, join(copy, entry), { recursive: true });
  symlinkSync(resolve('node_modules'), join(copy, 'node_modules'));
  const demo = startNode([join(copy, DEMO)]);
  expect(await demo.exitCode).toBe(1);
  expect(demo.output()).toContain('The provider did not start');
});

test('on a terminal it opens the dashboard and stays up, and what it prints to try works', async () => {
  const folder = folderWith({ browser: '#!/bin/sh\necho "$1" > "$0.url"\n', 'tty.cjs': 'process.stdout.isTTY = true' });
  const BROWSER = join(folder, 'browser');
  chmodSync(BROWSER, 0o755);
  const demo = startNode(['--require', join(folder, 'tty.cjs'), DEMO], { env: { BROWSER } });
  const dashboard = await demo.printed(/The dashboard: (\S+)\n/);
  await eventually(() => expect(readFileSync(`${BROWSER}.url`, 'utf8').trim()).toBe(dashboard));
  expect((await fetch(dashboard)).headers.get('content-type')).toContain('text/html');

  const lines =
    demo
      .output()
      .replaceAll('\\\n', '')
      .match(/curl .*/g) ?? [];
  const curl = (line: string) => JSON.parse(execSync(`${line} --fail --silent --noproxy '*'`, { encoding: 'utf8' }));
  expect(lines.map(curl)).toMatchObject([
    { message: 'send message complete, hello' },
    ['consumer', 'provider'],
    [{ serviceId: 'provider' }, { serviceId: 'provider' }],
    { status: 'ok' },
    { kind: 'ConfigMap' },
  ]);
  await eventually(() => expect(curl(lines[0] as string).greeting).toBe('Ahoy'));

  expect(await demo.stop('SIGINT')).toBe(0);
  await expect(fetch(dashboard)).rejects.toThrow();
});
