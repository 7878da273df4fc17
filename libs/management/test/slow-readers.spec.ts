import { once } from 'node:events';
import { connect } from 'node:net';
import { expect, jest, test } from '@jest/globals';
import { Environment } from 'nest-cloud-kubernetes/environment';
import { afterTest } from '../../../test/support/app.js';
import { ADAPTERS, exposing, startWebApp } from '../../../test/support/web-app.js';

const KEYS = 10_000;

test.each(ADAPTERS)('on %s, 50 readers of /env that do not read share one answer', async (adapter) => {
  const lines = Array.from({ length: KEYS }, (_, nth) => `tenants.t${nth}.plan=${'gold'.repeat(100)}`);
  const files = { 'application.properties': lines.join('\n') };
  const { app, port, web } = await startWebApp({ adapter, files, health: exposing('env') });
  const origins = jest.spyOn(app.get(Environment), 'origin');
  const readers = Array.from({ length: 50 }, () => {
    const socket = connect(port, '127.0.0.1').on('error', () => {});
    afterTest(() => socket.destroy());
    socket.write('GET /env HTTP/1.1\r\nHost: app\r\n\r\n');
    return once(socket, 'readable');
  });
  await Promise.all(readers);
  expect(origins.mock.calls.length).toBeGreaterThanOrEqual(KEYS);
  expect(origins.mock.calls.length).toBeLessThan(2 * KEYS);
  const { properties } = (await web('/env')).body;
  expect(properties.filter(({ key }) => key.startsWith('tenants.'))).toHaveLength(KEYS);
});
