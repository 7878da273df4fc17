import { expect, test } from '@jest/globals';
import { EmbeddedApiServer } from 'nest-cloud-kubernetes/testing';
import { startPod } from '../../libs/loadbalancer/test/pods.js';
import { afterTest } from '../support/app.js';
import { startNode } from '../support/process.js';

test('a Job waits for its one call, and then exits by itself', async () => {
  const api = await EmbeddedApiServer.start();
  afterTest(() => api.close());
  api.addInstance('shop', { port: (await startPod('a')).port });
  const job = startNode(['dist/test/e2e/fixtures/calling-job.js'], { env: api.env });
  expect(await job.exitCode).toBe(0);
  expect(job.output()).toContain('answered by a.');
});

test("importing the package's root does not load undici", async () => {
  const script = `await import('nest-cloud-kubernetes');
    const { createRequire } = await import('node:module');
    console.log(Object.keys(createRequire(process.cwd() + '/').cache).some((path) => path.includes('/undici/')));`;
  const program = startNode(['--input-type=module', '--eval', script]);
  expect(await program.exitCode).toBe(0);
  expect(program.output().trim()).toBe('false');
});
