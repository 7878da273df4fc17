import { expect, test } from '@jest/globals';
import { eurekaAt, instance } from '../support/eureka.js';
import { startNode } from '../support/process.js';

const LARGE = { metadata: { text: `ā${'x'.repeat(30_000)}` } };
const registrations = (from: number, count: number, fields = {}) =>
  Array.from({ length: count }, (_, nth) => ({
    action: 'Register',
    instanceInfo: instance(`app${(from + nth) % 300}`, `pod-${from + nth}`, fields),
  }));

async function startSmallRegistry() {
  const args = [
    '--max-old-space-size=256',
    'dist/apps/registry/src/main.js',
    '--server.port=0',
    '--server.address=127.0.0.1',
  ];
  const registry = startNode(args, { env: { NEST_CLOUD_KUBERNETES_ENABLED: 'false' } });
  const eureka = eurekaAt(`${await registry.printed(/Listening on (http:\/\/[\d.:]+)/)}/eureka/`);
  const serves = async () => {
    for (const path of ['apps', 'apps/delta'])
      expect((await eureka.call('GET', path, undefined, { 'accept-encoding': 'gzip' })).status).toBe(200);
  };
  return { ...eureka, serves };
}

test('with a heap of 256 MB, the registry outlasts 12,000 large instances that come and go', async () => {
  const { batch, serves } = await startSmallRegistry();
  for (let from = 0; from < 12_000; from += 100) {
    const items = registrations(from, 100, LARGE).flatMap((item) => [
      item,
      { action: 'Cancel', appName: item.instanceInfo.app, id: item.instanceInfo.instanceId },
    ]);
    expect(new Set((await batch(items)).map(({ statusCode }) => statusCode))).toEqual(new Set([200]));
  }
  await serves();
});

test('it takes or refuses 20 batches of 15 MB at once', async () => {
  // Made first: that blocks this process for longer than the registry keeps an idle connection.
  const bodies = Array.from({ length: 20 }, (_, nth) =>
    Buffer.from(JSON.stringify({ replicationList: registrations(nth * 500, 500, LARGE) })),
  );
  const { call, serves } = await startSmallRegistry();
  for (let round = 0; round < 3; round++) {
    const answers = await Promise.all(bodies.map((body) => call('POST', 'peerreplication/batch', body)));
    expect(new Set(answers.map(({ status }) => status))).toEqual(new Set([200, 503]));
  }
  await serves();
});

test('it holds 50,000 small instances, and refuses those that would not fit', async () => {
  const { batch, register, serves } = await startSmallRegistry();
  let held = 0;
  for (let from = 0; from < 100_000; from += 5000)
    held += (await batch(registrations(from, 5000))).filter(({ statusCode }) => statusCode === 200).length;
  expect(held).toBeGreaterThan(50_000);
  expect(await register('late', 'pod', LARGE)).toMatchObject({ status: 503, text: expect.stringContaining('heap') });
  await serves();
});
