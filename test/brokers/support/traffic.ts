import { randomBytes } from 'node:crypto';
import { Controller } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ClientKafka, ClientProxyFactory, EventPattern, Transport } from '@nestjs/microservices';
import { Kafka } from 'kafkajs';
import { afterTest, moduleOf } from '../../support/app.js';
import type { Broker } from './brokers.js';

/** Nest's options for one queue, consumer group or the like. */
export function optionsFor({ kind, host, port }: Broker, group: string, more = {}): any {
  const [transport, options] = {
    RabbitMQ: [Transport.RMQ, { urls: [`amqp://${host}:${port}`], queue: group }],
    NATS: [Transport.NATS, { servers: [`nats://${host}:${port}`], queue: group }],
    Redis: [Transport.REDIS, { host, port }],
    MQTT: [Transport.MQTT, { url: `mqtt://${host}:${port}` }],
    Kafka: [
      Transport.KAFKA,
      {
        client: { brokers: [`${host}:${port}`], logLevel: 0 },
        consumer: { groupId: group, maxWaitTimeInMs: 300 },
        subscribe: { fromBeginning: true },
        run: { partitionsConsumedConcurrently: 4 },
      },
    ],
  }[kind] as [Transport, object];
  return { transport, options: { ...options, ...more } };
}

/** Both ends of a consumer's traffic, on stock Nest: a sender of requests and events, and a reader of what it publishes. */
export async function startTraffic(broker: Broker, senderOptions = {}) {
  const name = `orders${randomBytes(4).toString('hex')}`;
  const separator = broker.kind === 'MQTT' ? '/' : '.';
  const patterns = { request: `${name}-price`, event: `${name}${separator}placed`, done: `${name}-done` };
  if (broker.kind === 'Kafka') await createTopics(broker, [...Object.values(patterns), `${patterns.request}.reply`]);

  const sent: string[] = [];
  const requests: string[] = [];
  const answered: string[] = [];
  const published: string[] = [];

  @Controller()
  class Reader {
    @EventPattern(patterns.done)
    done({ id }: { id: string }) {
      published.push(id);
    }
  }
  const reader = await NestFactory.createMicroservice(moduleOf({ controllers: [Reader] }), {
    ...optionsFor(broker, patterns.done),
    logger: false,
  });
  await reader.listen();
  afterTest(() => reader.close());

  const sender = ClientProxyFactory.create(optionsFor(broker, name, senderOptions));
  if (sender instanceof ClientKafka) sender.subscribeToResponseOf(patterns.request);
  await sender.connect();
  afterTest(() => sender.close());

  /** Every other one is a request. */
  const send = (ms: number) => {
    const id = `m${sent.length}`;
    if (sent.push(id) % 2) return void sender.emit(patterns.event, { id, ms });
    requests.push(id);
    sender.send(patterns.request, { id, ms }).subscribe({ next: (answer) => answered.push(answer), error: () => {} });
  };
  let timer: NodeJS.Timeout | undefined;
  const stop = () => clearInterval(timer);
  afterTest(stop);
  const client = optionsFor(broker, patterns.done, { producerOnlyMode: true });
  /** 20 messages a second, of 200 ms each. */
  const start = () => void (timer = setInterval(send, 50, 200));
  return { name, patterns, client, sent, requests, answered, published, send, start, stop };
}

async function createTopics({ host, port }: Broker, topics: string[]) {
  const admin = new Kafka({ brokers: [`${host}:${port}`], logLevel: 0 }).admin();
  await admin.connect();
  await admin.createTopics({ topics: topics.map((topic) => ({ topic, numPartitions: 4 })), waitForLeaders: false });
  await admin.disconnect();
}
