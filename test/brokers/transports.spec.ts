import { expect, test } from '@jest/globals';
import { afterTest } from '../support/app.js';
import { eventually } from '../support/eventually.js';
import type { ConsumerSetup } from './fixtures/consumer.js';
import { OURS, repeated, say, startApp, STOCK, type Variant } from './support/apps.js';
import { Broker, describeBroker } from './support/brokers.js';
import { optionsFor, startTraffic } from './support/traffic.js';

const DELAY_MS = 2000;

interface Configuration {
  readonly title: string;
  readonly options?: object;
  readonly senderOptions?: object;
  readonly hybrid?: boolean;
  readonly patternPrefix?: string;
  /** Whether the broker keeps messages while no consumer is there. The next one then starts after this one has gone. */
  readonly keeps?: boolean;
  /** Whether each consumer gets every message. */
  readonly broadcasts?: boolean;
}

const CONFIGURATIONS: Record<Broker['kind'], Configuration[]> = {
  RabbitMQ: [
    { title: 'with its defaults', hybrid: true },
    { title: 'with acknowledgements', options: { noAck: false, prefetchCount: 10 }, keeps: true },
  ],
  NATS: [{ title: 'in a queue group', hybrid: true }],
  Redis: [
    { title: 'with its defaults', hybrid: true, broadcasts: true },
    { title: 'with wildcards', options: { wildcards: true }, broadcasts: true },
  ],
  MQTT: [
    { title: 'with a shared subscription', patternPrefix: '$share/orders/', hybrid: true },
    {
      title: 'with a persistent session',
      options: { clean: false, subscribeOptions: { qos: 1 } },
      keeps: true,
    },
  ],
  Kafka: [{ title: 'in a consumer group', hybrid: true, keeps: true }],
};

async function prepare(broker: Broker, { options, senderOptions, hybrid = false, patternPrefix = '' }: Configuration) {
  const traffic = await startTraffic(broker, senderOptions);
  const { request, event, done } = traffic.patterns;
  const startConsumer = (variant: Variant, patterns = {}) =>
    startApp<ConsumerSetup>('consumer', variant, {
      server: optionsFor(broker, traffic.name, {
        ...options,
        ...(broker.kind === 'MQTT' && options && { clientId: traffic.name }),
        // The best that stock Nest offers.
        ...(variant === STOCK && { gracefulShutdown: true }),
      }),
      client: traffic.client,
      patterns: { request: patternPrefix + request, event: patternPrefix + event, done, ...patterns },
      hybrid,
      delay: hybrid ? DELAY_MS : undefined,
    });
  return { traffic, startConsumer };
}

/** Replaces a consumer under load. */
async function rollOut(broker: Broker, configuration: Configuration, variant: Variant) {
  const { traffic, startConsumer } = await prepare(broker, configuration);
  const [old, beside] = await Promise.all([startConsumer(variant), !configuration.keeps && startConsumer(OURS[0])]);
  traffic.start();
  await old.hasStarted(8);
  const end = await old.terminate();
  traffic.stop();
  const next = beside || (await startConsumer(OURS[0]));
  // The last messages show that the next consumer has got through all that was waiting.
  const marks = Array.from({ length: 8 }, () => (traffic.send(400), traffic.sent.at(-1)));
  await eventually(() => expect(traffic.published).toEqual(expect.arrayContaining(marks)), 60_000);
  await next.terminate();

  const finished = [...old.ids('finished'), ...next.ids('finished')];
  const outcome = () => ({
    lost: traffic.sent.filter((id) => !finished.includes(id)),
    twice: configuration.broadcasts ? [] : repeated([...old.ids('started'), ...next.ids('started')]),
    unanswered: traffic.requests.filter((id) => !traffic.answered.includes(id)),
    unpublished: finished.length - traffic.published.length,
  });
  const figures = { sent: traffic.sent.length, cutOff: end.unfinished.length, lost: outcome().lost.length };
  say(`${broker.kind} ${configuration.title}`, variant, {
    ...figures,
    lastStartMs: end.lastStartMs,
    tookMs: end.tookMs,
  });
  return { end, outcome, sent: traffic.sent };
}

for (const [kind, configurations] of Object.entries(CONFIGURATIONS) as [Broker['kind'], Configuration[]][]) {
  describeBroker(kind, kind, (broker) => {
    for (const configuration of configurations) {
      test.each(OURS)(
        `${configuration.title}, on Nest $nest, stops at the signal and loses nothing`,
        async (variant) => {
          const { end, outcome } = await rollOut(broker, configuration, variant);
          expect(end).toMatchObject({ exitCode: 0, unfinished: [], complaints: [] });
          // What the broker had sent before it heard of the stop still runs.
          expect(end.lastStartMs).toBeLessThan(DELAY_MS / 2);
          await eventually(() => expect(outcome()).toEqual({ lost: [], twice: [], unanswered: [], unpublished: 0 }));
        },
      );

      test(`${configuration.title}, on stock Nest, meets the closed pool`, async () => {
        const { end } = await rollOut(broker, configuration, STOCK);
        expect(end.unfinished).not.toEqual([]);
      });
    }

    const wildcard = { RabbitMQ: '.*', NATS: '.*', Redis: '.*', MQTT: '/+', Kafka: undefined }[kind];
    if (!wildcard) return;

    test.each([...OURS, STOCK])('a wildcard gets its events from boot: $shutdown on Nest $nest', async (variant) => {
      const options = kind === 'MQTT' ? undefined : { wildcards: true };
      const { traffic, startConsumer } = await prepare(broker, { title: '', options, senderOptions: options });
      const app = await startConsumer(variant, { event: traffic.name + wildcard });
      for (let count = 0; count < 10; count++) traffic.send(0);
      await eventually(() => expect(app.ids('finished').toSorted()).toEqual(traffic.sent));
    });

    test.each(OURS)('a broker that has gone does not hold the shutdown up, on Nest $nest', async (variant) => {
      const own = new Broker(kind);
      afterTest(() => own.stop());
      await own.start();
      const server = optionsFor(own, 'orders');
      const patterns = { request: 'price', event: 'placed', done: 'done' };
      const app = await startApp<ConsumerSetup>('consumer', variant, {
        server,
        client: server,
        patterns,
        hybrid: true,
      });
      await own.stop();
      const { exitCode } = await app.terminate();
      expect(app.output()).not.toContain('Cut off');
      expect(app.ids('destroyed')).toHaveLength(1);
      // Nest 11's own `close` fails on a Redis connection that has ended.
      expect(exitCode).toBe(kind === 'Redis' && variant.nest === 11 ? 1 : 0);
    });
  });
}
