import type { EventEmitter } from 'node:events';
import {
  cancelRabbitMqConsumers,
  checkNatsSubscriptions,
  checkRabbitMqChannel,
  extendsClassNamed,
  leaveMqttMessagesUnread,
  natsSubscriptionsOf,
  rabbitMqChannelOf,
  type RunningWork,
} from 'nest-cloud-kubernetes/runtime/internal';
import { filter, firstValueFrom, NEVER } from 'rxjs';
import type { Drain } from '../drain.js';
import { type NestTransport, unwrapped } from '../transport.js';

interface RedisClient {
  unsubscribe(): Promise<unknown>;
  punsubscribe(): Promise<unknown>;
}

interface MqttClient extends EventEmitter {
  readonly options: { readonly clean?: boolean; resubscribe?: boolean };
  unsubscribeAsync(topics: string | string[]): Promise<unknown>;
}

const OUT_OF_REACH: readonly string[] = ['disconnected', 'reconnecting', 'closed'];

/**
 * For Nest's own transports of brokers. Each stops its deliveries and keeps its connection, which `app.close()` closes.
 * Nest 12's `gracefulShutdown` option does the same, but only as a part of closing, and Nest 11 lacks it.
 */
export function brokerDrain(transport: NestTransport, work: RunningWork): Drain | undefined {
  const is = (name: string): boolean => extendsClassNamed(transport, name);
  if (is('ServerKafka')) return kafka(transport);
  if (is('ServerRMQ') && checkRabbitMqChannel(transport)) return whileConnected(transport, rabbitMq(transport, work));
  if (is('ServerNats') && checkNatsSubscriptions(transport)) return whileConnected(transport, nats(transport));
  if (is('ServerRedis')) return whileConnected(transport, redis(transport));
  if (is('ServerMqtt')) return whileConnected(transport, mqtt(transport));
  return undefined;
}

/** A broker that is out of reach delivers nothing, and would confirm a step only when it is back. */
function whileConnected(transport: NestTransport, drain: Drain): Drain {
  const lost = (transport.status ?? NEVER).pipe(filter((status) => OUT_OF_REACH.includes(status)));
  const unlessLost = (step: unknown): unknown => Promise.race([firstValueFrom(lost), step]);
  return { name: drain.name, begin: () => unlessLost(drain.begin?.()), flush: () => unlessLost(drain.flush?.()) };
}

function rabbitMq(transport: NestTransport, work: RunningWork): Drain {
  return {
    name: 'RabbitMQ',
    begin: () => {
      const channel = rabbitMqChannelOf(transport);
      if (channel) {
        // Nest 11 does not await a reply's confirmation, and closing the channel before it is an unhandled rejection.
        const send = channel.sendToQueue.bind(channel);
        channel.sendToQueue = (...args) => work.follow('reply of RabbitMQ', send(...args));
      }
      return cancelRabbitMqConsumers(transport);
    },
  };
}

function nats(transport: NestTransport): Drain {
  return {
    name: 'NATS',
    // `unsubscribe` would drop the messages that the server has sent already.
    begin: () =>
      Promise.all(
        natsSubscriptionsOf(transport)
          .filter((each) => !each.isClosed())
          .map((each) => each.drain()),
      ),
    flush: () => unwrapped<{ flush(): Promise<void> }>(transport)?.flush(),
  };
}

function redis(transport: NestTransport): Drain {
  return {
    name: 'Redis',
    begin: () => {
      const [, subscriber] = unwrapped<RedisClient[]>(transport) ?? [];
      return Promise.all([subscriber?.unsubscribe(), subscriber?.punsubscribe()]);
    },
  };
}

function mqtt(transport: NestTransport): Drain {
  return {
    name: 'MQTT',
    begin: async () => {
      const client = unwrapped<MqttClient>(transport);
      if (!client) return;
      // A broker keeps messages for a persistent session while its client is away, but only for its subscriptions.
      if (client.options.clean === false) return leaveMqttMessagesUnread(client);
      client.options.resubscribe = false;
      const topics = Array.from(transport.getHandlers?.().keys() ?? [], String);
      if (topics.length > 0) await client.unsubscribeAsync(topics);
    },
    // Nest 11 does not await the end of its client. This round trip follows the last reply.
    flush: () => unwrapped<MqttClient>(transport)?.unsubscribeAsync('no-such-subscription'),
  };
}

function kafka(transport: NestTransport): Drain {
  return {
    name: 'Kafka',
    patient: true,
    // It ends the messages in hand, commits their offsets, and leaves the group. The producer stays connected.
    begin: () => unwrapped<[unknown, { stop(): Promise<void> } | null]>(transport)?.[1]?.stop(),
  };
}
