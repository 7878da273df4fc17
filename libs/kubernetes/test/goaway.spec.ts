import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { expect, test } from '@jest/globals';
import { startApi } from '../../../test/support/api.js';
import { afterTest } from '../../../test/support/app.js';
import { elapse, useFastClock } from '../../../test/support/clock.js';
import { eventually } from '../../../test/support/eventually.js';
import { start } from './support.js';

async function following() {
  useFastClock();
  const api = await startApi({ tls: true });
  api.addInstance('a', { port: 1 });
  const { discovery, logs } = await start({}, api.options);
  const stale: boolean[] = [];
  discovery.watchState('a').subscribe((state) => stale.push(state.stale));
  await eventually(() => expect(api.openWatches).toBe(2));
  const sees = (count: number) => eventually(async () => expect(await discovery.getInstances('a')).toHaveLength(count));
  return { api, discovery, stale, sees, warnings: () => logs.filter((line) => line.startsWith('WARN')) };
}

test('after a GOAWAY, quiet watches go on, and move when they end', async () => {
  const { api, stale, sees, warnings } = await following();
  api.faults.goAway();
  await elapse(12_000);
  api.addInstance('a', { port: 2 });
  await sees(2);
  api.faults.endWatches();
  api.addInstance('a', { port: 3 });
  await sees(3);
  await eventually(() => expect(api.openConnections).toBe(1));
  expect([warnings(), stale]).toEqual([[], [false, false, false]]);
});

test('requests that cross a GOAWAY are sent again', async () => {
  const { api, discovery, warnings } = await following();
  for (let turns = 0; turns < 6; turns++) {
    const state = discovery.getState(`b${turns}`);
    await elapse(turns);
    api.faults.goAway();
    expect(await state).toMatchObject({ stale: false, absence: { reason: 'unknown-service' } });
  }
  expect(warnings()).toEqual([]);
});

test('a connection that dies after its GOAWAY is still found out', async () => {
  const { api, discovery, warnings } = await following();
  api.faults.goAway();
  await elapse(100);
  api.faults.silenceConnections();
  api.addInstance('a', { port: 2 });
  await eventually(async () => expect(await discovery.getInstances('a')).toHaveLength(2), 15_000);
  expect(warnings()).toContainEqual(expect.stringContaining('went silent'));
});

test('on HTTP/1.1, a read that meets a closing socket is sent again', async () => {
  const served = new WeakSet<Socket>();
  const server = createServer(({ socket, url }, response) => {
    if (served.has(socket)) return void socket.destroy();
    served.add(socket);
    if (url?.includes('watch=true')) response.write('\n');
    else response.end('{"metadata":{"resourceVersion":"1"},"items":[]}');
  });
  afterTest(() => server.close().closeAllConnections());
  let requests = 0;
  await once(server.on('request', () => requests++).listen(0, '127.0.0.1'), 'listening');
  const masterUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const { discovery, logs } = await start({}, { enabled: true, client: { masterUrl } });
  await discovery.getServices();
  await eventually(() => expect(requests).toBe(3));
  expect(logs.filter((line) => line.startsWith('WARN'))).toEqual([]);
});
