import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { afterTest, folderWith } from '../support/app.js';
import { eventually } from '../support/eventually.js';
import { startNode } from '../support/process.js';
import { describeUnless } from '../support/programs.js';

const AS_PID_1 = ['--pid', '--fork', '--mount-proc', '--kill-child'];
const fixture = (name: string) => join(import.meta.dirname, `../../dist/test/brokers/fixtures/${name}.js`);
const preload = (code: string) => ['--import', `data:text/javascript,${encodeURIComponent(code)}`];

/** Node as the first process of a PID namespace, as in a container, where the kernel ignores a signal with no handler. */
function startAsPid1(...args: string[]) {
  const child = spawn('unshare', [...AS_PID_1, process.execPath, ...args], { cwd: folderWith() });
  afterTest(() => child.kill('SIGKILL'));
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
  return {
    stdin: child.stdin,
    ended: once(child, 'close').then(([exitCode]) => ({ exitCode, tookWork: output.includes('Taking work') })),
    async signalAfter(text: string, signal: NodeJS.Signals) {
      await eventually(() => expect(output).toContain(text), 60_000);
      process.kill(Number(readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, 'utf8')), signal);
    },
  };
}

const lacking = spawnSync('unshare', [...AS_PID_1, 'true']).status !== 0 && 'root and unshare';

describeUnless(lacking, 'SIGTERM to PID 1', () => {
  test('ends an app that waits for its database', async () => {
    const app = startAsPid1(fixture('slow-boot'));
    await app.signalAfter('Waiting for the database', 'SIGTERM');
    expect(await app.ended).toEqual({ exitCode: 0, tookWork: false });
  });

  test('is not lost if it comes before the package has been imported', async () => {
    const block = `console.log('Loading'); await new Promise((resume) => process.stdin.resume().on('end', resume));`;
    const app = startAsPid1(...preload(block), fixture('slow-boot'));
    await app.signalAfter('Loading', 'SIGTERM');
    app.stdin.end();
    expect(await app.ended).toEqual({ exitCode: 0, tookWork: false });
  });

  test('is kept for an app whose entry file does not enable the shutdown itself', async () => {
    const app = startAsPid1(fixture('slow-elsewhere'));
    await app.signalAfter('Waiting for the database', 'SIGTERM');
    await app.signalAfter('Waiting for the database', 'SIGWINCH');
    expect(await app.ended).toEqual({ exitCode: 0, tookWork: false });
  });

  test('leaves a program that does not use the shutdown running, as it would without the package', async () => {
    const app = startAsPid1(fixture('slow-migration'));
    await app.signalAfter('Waiting for the database', 'SIGTERM');
    await app.signalAfter('Waiting for the database', 'SIGWINCH');
    expect(await app.ended).toEqual({ exitCode: 0, tookWork: true });
  });
});

test.each(['slow-boot', 'slow-migration'])('as any other process, %s dies of the signal', async (name) => {
  const app = startNode([fixture(name)], { cwd: folderWith() });
  await app.printed(/Waiting for the database/);
  expect(await app.stop()).toBeNull();
});

test("a signal that a tracer's listener has caught is not lost", async () => {
  const tracer = preload(`process.on('SIGTERM', () => console.log('Flushing spans'));`);
  const app = startNode([...tracer, fixture('slow-boot')], { cwd: folderWith() });
  await app.printed(/Waiting for the database/);
  void app.stop();
  await app.printed(/Flushing spans/);
  expect(await app.stop('SIGWINCH')).toBe(0);
  expect(app.output()).not.toContain('Taking work');
});
