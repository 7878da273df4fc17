import { once } from 'node:events';
import { expect } from '@jest/globals';
import { ClientProxyFactory, Transport } from '@nestjs/microservices';
import { Queue } from 'bullmq';
import { WebSocket } from 'ws';
import { repeated } from '../../brokers/support/apps.js';
import { Broker } from '../../brokers/support/brokers.js';
import { afterTest } from '../../support/app.js';
import { eventually } from '../../support/eventually.js';
import { keepExits } from './exits.js';
import { deployFixture } from './fixture.js';
import { NODE_IP } from './lab.js';
import type { TestNamespace } from './namespace.js';
import { startWitness } from './witness.js';

const WEB_SOCKETS = 10;

/** The brokers of fixtures/workshop.ts on the lab's node, a way to deploy that app, and a way to load it. */
export async function startWorkshop(namespace: TestNamespace) {
  const [rabbitMq, redis] = [new Broker('RabbitMQ', NODE_IP), new Broker('Redis', NODE_IP)];
  afterTest(() => Promise.all([rabbitMq.stop(), redis.stop()]));
  const [witness] = await Promise.all([startWitness(), rabbitMq.start(), redis.start()]);
  const env = {
    WITNESS: witness.url,
    RABBITMQ_URL: `amqp://${NODE_IP}:${rabbitMq.port}`,
    REDIS_HOST: NODE_IP,
    REDIS_PORT: String(redis.port),
  };

  /** Returns the address of its Service. Stock Nest gets the usual remedy, a `preStop` sleep. */
  async function deploy(name: string, shutdown: 'ours' | 'stock', replicas: number) {
    await deployFixture(namespace, {
      name,
      program: 'workshop',
      replicas,
      env: { ...env, SHUTDOWN: shutdown },
      readinessPath: shutdown === 'ours' ? '/health/readiness' : undefined,
      customize: (deployment) => {
        keepExits(namespace, deployment);
        const [container] = deployment.spec.template.spec.containers;
        if (shutdown === 'stock') container.lifecycle = { preStop: { sleep: { seconds: 5 } } };
      },
    });
    const { clusterIP } = (await namespace.get('service', name)).spec;
    await eventually(() => fetch(`http://${clusterIP}`, { signal: AbortSignal.timeout(2000) }), 30_000);
    return clusterIP as string;
  }

  let count = 0;
  /** Each second: 50 requests, 20 WebSocket calls and 20 messages; and a job every other second. Gives a way to stop. */
  async function load(hosts: string[]) {
    const startedAt = Date.now();
    const sent: string[] = [];
    const next = (kind: string) => (sent.push(`${kind}-${count++}`), sent.at(-1)!);
    const failedRequests: string[] = [];
    const request = async (id: string) => {
      const options = { method: 'POST', signal: AbortSignal.timeout(20_000) };
      const call = fetch(`http://${hosts[count % hosts.length]}/orders/${id}`, options);
      const answer = await call.then((response) => response.text()).catch((error) => String(error.cause ?? error));
      if (answer !== id) failedRequests.push(answer);
    };
    const sockets = Array.from({ length: WEB_SOCKETS }, (_, index) => keepOpen(hosts[index % hosts.length]));
    const messages = ClientProxyFactory.create({
      transport: Transport.RMQ,
      options: { urls: [env.RABBITMQ_URL], queue: 'orders' },
    });
    const jobs = new Queue('invoices', { connection: { host: NODE_IP, port: redis.port } });
    afterTest(() => Promise.all([messages.close(), jobs.close()]));
    await messages.connect();

    const timers = [
      setInterval(() => void request(next('request')), 20),
      setInterval(() => messages.emit('order.placed', next('message')), 50),
      setInterval(() => void jobs.add(next('job'), {}), 2000),
      ...sockets.map((socket) => setInterval(() => socket.call(() => next('call')), 500)),
    ];
    afterTest(() => timers.forEach(clearInterval));

    return async () => {
      timers.forEach(clearInterval);
      const stoppedAt = Date.now();
      // A last job takes longer than anything else that is still running.
      await jobs.add(next('job'), {});
      await eventually(async () => expect(await jobs.getJobCountByTypes('active', 'waiting')).toBe(0), 120_000);
      const idsOf = (event: string) => witness.all(event).map(({ id }) => id!);
      const ticks = witness
        .all('started')
        .filter(({ id, at }) => id!.startsWith('tick') && at > startedAt && at < stoppedAt);
      const all = [...sent, ...ticks.map(({ id }) => id!)];
      const finished = new Set(idsOf('finished'));
      const byKind = (ids: string[]) => tally(ids.map((id) => id.split('-')[0]));
      return {
        sent: byKind(all),
        lost: byKind(all.filter((id) => !finished.has(id))),
        twice: byKind(repeated(idsOf('started'))),
        failedRequests: tally(failedRequests),
        closeCodes: tally((await Promise.all(sockets.map((socket) => socket.close()))).flat()),
      };
    };
  }

  return { deploy, load };
}

/** What a run that loses nothing gives. */
export const LOSSLESS = {
  sent: expect.anything(),
  lost: {},
  twice: {},
  failedRequests: {},
  closeCodes: { 1001: expect.any(Number) },
};

function tally(items: readonly (string | number)[]) {
  const counts: Record<string, number> = {};
  for (const item of items) counts[item] = (counts[item] ?? 0) + 1;
  return counts;
}

/** A client that comes back at once, as a browser's script would. `close` gives the codes with which it was sent away. */
function keepOpen(host: string) {
  const codes: number[] = [];
  let isWanted = true;
  const open = (): WebSocket =>
    new WebSocket(`ws://${host}`)
      .on('error', () => {})
      .on('close', (code) => isWanted && (codes.push(code), (socket = open())));
  let socket = open();
  afterTest(() => ((isWanted = false), socket.terminate()));
  return {
    call: (id: () => string) =>
      socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify({ event: 'call', data: id() })),
    close: async () => {
      isWanted = false;
      socket.close();
      await once(socket, 'close');
      return codes;
    },
  };
}
