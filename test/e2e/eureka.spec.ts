import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { afterTest } from '../support/app.js';
import { eventually } from '../support/eventually.js';
import { eurekaAt } from '../support/eureka.js';
import { freePort } from '../support/free-port.js';
import { startNode } from '../support/process.js';

const PATIENCE_MS = 30_000;
const urlOf = (port: number | string) => `http://127.0.0.1:${port}/eureka/`;

async function startApp(name: string, settings: Record<string, string | number>) {
  const args = Object.entries({ 'server.port': 0, ...settings }).map(([key, value]) => `--${key}=${value}`);
  const app = startNode([resolve(`dist/apps/${name}/src/main.js`), ...args], { cwd: resolve(`apps/${name}`) });
  afterTest(() => app.stop('SIGKILL'));
  return { ...app, port: await app.printed(/Listening on http:\/\/127\.0\.0\.1:(\d+)/) };
}

/** One node's way to another, which can be cut. */
async function link(from: number, to: number, isCut: (port: number) => boolean) {
  const sockets = new Set<Socket>();
  const server = createServer((near) => {
    const far = connect(to, '127.0.0.1');
    for (const [source, sink] of [
      [near, far],
      [far, near],
    ] as const) {
      sockets.add(source);
      source.on('data', (bytes) => (isCut(from) || isCut(to) ? source.destroy() : sink.write(bytes)));
      source.on('error', () => {}).on('close', () => sink.destroy());
    }
  }).listen(0, '127.0.0.1');
  afterTest(() => (server.close(), sockets.forEach((socket) => socket.destroy())));
  await once(server, 'listening');
  return urlOf((server.address() as AddressInfo).port);
}

test('three peers converge after one is killed and restarted, and one is cut off', async () => {
  const ports = [await freePort(), await freePort(), await freePort()];
  let cutOff: number | undefined;
  const start = async (port: number) => {
    const peers = await Promise.all(
      ports.map((other) =>
        other === port ? Promise.resolve(urlOf(port)) : link(port, other, (end) => end === cutOff),
      ),
    );
    const settings = {
      'eureka.client.service-url.defaultZone': peers.join(),
      'eureka.server.peer-probe-interval': 200,
    };
    return startApp('registry', { 'server.port': port, ...settings });
  };
  const processes = await Promise.all(ports.map(start));
  const nodes = ports.map((port) => eurekaAt(urlOf(port)));
  const [a, b, c] = [nodes[0]!, nodes[1]!, nodes[2]!];
  const contents = async (node: typeof a) =>
    (await node.instances()).map(({ instanceId, status }) => `${instanceId} ${status}`);
  const allHold = (wanted: string[]) =>
    eventually(async () => {
      expect(await Promise.all(nodes.map(contents))).toEqual([wanted, wanted, wanted]);
    }, PATIENCE_MS);
  const lasting = (lastDirtyTimestamp: number) => ({ lastDirtyTimestamp, leaseInfo: { durationInSecs: 600 } });

  for (const [i, node] of nodes.entries()) await node.register('app', `${i}`, lasting(1));
  await allHold(['0 UP', '1 UP', '2 UP']);

  await processes[1]!.stop('SIGKILL');
  await a.register('app', '3', lasting(1));
  await c.status('DELETE', 'apps/app/2');
  await start(ports[1]!);
  await allHold(['0 UP', '1 UP', '3 UP']);

  cutOff = ports[2];
  await a.status('DELETE', 'apps/app/0');
  await c.register('app', '4', lasting(1));
  // Both sides change the same instances: the newer record wins, and heartbeats settle the override.
  await b.register('app', '1', { ...lasting(2), status: 'STARTING' });
  await c.register('app', '1', { ...lasting(3), status: 'DOWN' });
  await a.status('PUT', 'apps/app/3/status?value=OUT_OF_SERVICE');
  await c.status('PUT', 'apps/app/3/status?value=DOWN');
  await eventually(async () => expect(await contents(b)).toEqual(['1 STARTING', '3 OUT_OF_SERVICE']), PATIENCE_MS);
  expect(await contents(c)).toEqual(['0 UP', '1 DOWN', '3 DOWN', '4 UP']);

  cutOff = undefined;
  await eventually(async () => {
    await b.status('PUT', 'apps/app/3');
    const [first, ...others] = await Promise.all(nodes.map(contents));
    expect(first).toEqual(['1 DOWN', expect.stringMatching(/^3 (DOWN|OUT_OF_SERVICE)$/), '4 UP']);
    expect(others).toEqual([first, first]);
  }, PATIENCE_MS);
}, 240_000);

test('the samples work over Eureka by settings alone, and a provider leaves without losing a call', async () => {
  const registry = await startApp('registry', {});
  const overEureka = {
    // Any profile leaves out the fixed address in application-default.yaml.
    'nest.profiles.active': 'eureka',
    'server.address': '127.0.0.1',
    'eureka.client.service-url.defaultZone': urlOf(registry.port),
    'eureka.client.registry-fetch-interval-seconds': 0.2,
  };
  const [consumer, leaving] = await Promise.all(
    ['consumer', 'provider', 'provider'].map((name) => startApp(name, overEureka)),
  );
  const { json } = eurekaAt(`http://127.0.0.1:${consumer!.port}/`);
  const answerer = async (): Promise<string> => (await json('message/send/hello')).pod;
  const answerers = new Set<string>();
  await eventually(async () => expect(answerers.add(await answerer()).size).toBe(2), PATIENCE_MS);
  expect(await json('service')).toContain('provider');

  let hasLeft = false;
  void leaving!.stop().then(() => (hasLeft = true));
  while (!hasLeft) await Promise.all([answerer(), delay(20)]);
  expect(leaving!.output()).toMatch(/serving for 5200 ms more[^]*Deregistered/);
  expect(await json('instance?name=provider')).toHaveLength(1);
}, 240_000);
