import { fork } from 'node:child_process';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { NestFactory } from '@nestjs/core';
import { type ClientProxy, ClientTCP } from '@nestjs/microservices';
import { DiscoveryModule, KubernetesModule, LoadBalancerModule } from 'nest-cloud-kubernetes';
import { TcpClientsModule } from 'nest-cloud-kubernetes/microservices';
import { lastValueFrom } from 'rxjs';
import { median, progress, report } from '../report.js';

// What balancing, timeouts and statistics add to a `send`. Nest's clients take the same three pods in turn.
const [ROUNDS, CALLS] = process.env.BENCH_SMOKE ? [1, 96] : [7, 32_000];
const PAYLOAD = { id: 42, name: 'widget', tags: ['a', 'b'] };

const server = fork(join(import.meta.dirname, 'server.js'));
const [addresses] = (await once(server, 'message')) as [AddressInfo[]];

class BenchModule {}
const imports = [
  KubernetesModule.forRoot({ enabled: false }),
  DiscoveryModule.forRoot({ instances: { echo: addresses.map(({ address, port }) => `${address}:${port}`) } }),
  LoadBalancerModule.forRoot(),
  TcpClientsModule.register(['echo']),
];
const app = await NestFactory.createApplicationContext({ module: BenchModule, imports }, { logger: false });
const balanced = [app.get<ClientProxy>('echo')];
const plain = addresses.map(({ address, port }) => new ClientTCP({ host: address, port }));

/** Microseconds for each call. */
async function measure(
  clients: readonly Pick<ClientProxy, 'send'>[],
  callers: number,
): Promise<{ cpu: number; wall: number }> {
  let left = CALLS;
  const caller = async (): Promise<void> => {
    while (left-- > 0) await lastValueFrom(clients[left % clients.length]!.send('echo', PAYLOAD));
  };
  const [cpuBefore, startedAt] = [process.cpuUsage(), performance.now()];
  await Promise.all(Array.from({ length: callers }, caller));
  const { user, system } = process.cpuUsage(cpuBefore);
  return { cpu: (user + system) / CALLS, wall: ((performance.now() - startedAt) * 1000) / CALLS };
}

for (const callers of [1, 32]) {
  progress(`${callers} in flight`);
  const rounds = [];
  for (let round = 0; round <= ROUNDS; round++)
    rounds.push({ ours: await measure(balanced, callers), theirs: await measure(plain, callers) });
  const warm = rounds.slice(1);
  for (const [key, title] of [
    ['cpu', 'CPU'],
    ['wall', 'time'],
  ] as const) {
    report({
      name: `${title} for a send, ${callers} in flight`,
      unit: 'us',
      ours: median(warm.map(({ ours }) => ours[key])),
      peer: "Nest's ClientTCP",
      theirs: median(warm.map(({ theirs }) => theirs[key])),
    });
  }
}

for (const client of plain) client.close();
await app.close();
server.disconnect();
