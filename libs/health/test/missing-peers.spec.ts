import { expect, jest, test } from '@jest/globals';
import { exposing, OWN_PORT, startWebApp } from '../../../test/support/web-app.js';

for (const peer of ['prom-client', '@grpc/proto-loader']) {
  jest.unstable_mockModule(peer, () => {
    throw new Error(`Cannot find package '${peer}'`);
  });
}

test.each([
  ['prom-client', exposing('metrics')],
  ['@grpc/proto-loader', { endpoint: { health: { grpc: { enabled: true } } } }],
])('asking for what needs %s stops the boot, and says what to install', async (peer, health) => {
  const message = expect.stringMatching(`npm install.* ${peer}`);
  await expect(startWebApp({ health })).rejects.toMatchObject({ code: 'PEER_MISSING', message });
});

test('under "*" the other endpoints do without prom-client', async () => {
  const { management, logs } = await startWebApp({ health: { ...OWN_PORT, ...exposing('*') } });
  expect([(await management('/metrics')).status, (await management('/env')).status]).toEqual([404, 200]);
  expect(logs.filter((line) => line.includes('needs prom-client'))).toHaveLength(1);
});
