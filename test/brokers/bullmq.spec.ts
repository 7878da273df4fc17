import { randomBytes } from 'node:crypto';
import { expect, test } from '@jest/globals';
import { Queue } from 'bullmq';
import { afterTest } from '../support/app.js';
import type { WorkerSetup } from './fixtures/worker.js';
import { OURS, say, startApp, STOCK, type Variant } from './support/apps.js';
import { Broker, describeBroker } from './support/brokers.js';

const STYLES = ['a @Processor', 'the processors option', 'a Worker in a provider'] as const;

async function startWorker({ host, port }: Broker, variant: Variant, setup: Partial<WorkerSetup> = {}) {
  const connection = { host, port };
  const queue = `invoices${randomBytes(4).toString('hex')}`;
  const app = await startApp<WorkerSetup>('worker', variant, { connection, queue, style: STYLES[0], ...setup });
  const open = (name: string) => {
    const opened = new Queue(name, { connection });
    afterTest(() => opened.close());
    return opened;
  };
  const add = async (count: number, ms: number) => {
    const jobs = open(queue);
    await jobs.addBulk(Array.from({ length: count }, (_, index) => ({ name: 'job', data: { id: `j${index}`, ms } })));
    return async () => ({
      ...(await jobs.getJobCounts('completed', 'failed', 'active', 'waiting')),
      added: await open(`${queue}-done`).count(),
    });
  };
  return { app, add };
}

describeBroker('Redis', 'a BullMQ worker', (broker) => {
  const stopUnderLoad = async (variant: Variant, style: WorkerSetup['style']) => {
    const { app, add } = await startWorker(broker, variant, { style, delay: 2500 });
    const countJobs = await add(20, 900);
    await app.hasStarted(2);
    const end = await app.terminate();
    const counts = await countJobs();
    say(`BullMQ as ${style}`, variant, { ...counts, tookMs: end.tookMs });
    return { app, end, counts };
  };

  for (const style of STYLES) {
    test.each(OURS)(`as ${style} takes no new job and finishes those in hand, on Nest $nest`, async (variant) => {
      const { app, end, counts } = await stopUnderLoad(variant, style);
      expect(end).toMatchObject({ exitCode: 0, lastStartMs: 0, unfinished: [], complaints: [] });
      const started = app.ids('started');
      const completed = started.length;
      expect(counts).toMatchObject({ completed, added: completed, failed: 0, active: 0, waiting: 20 - completed });
      if (style === 'a @Processor') expect(app.ids('recorded').toSorted()).toEqual(started.toSorted());
    });

    test(`as ${style} meets the closed pool on stock Nest`, async () => {
      const { end } = await stopUnderLoad(STOCK, style);
      expect(end.unfinished).not.toEqual([]);
    });
  }

  test('may outlast the default timeout, as it may on stock Nest', async () => {
    const { app, add } = await startWorker(broker, OURS[0]);
    const countJobs = await add(1, 23_000);
    await app.hasStarted(1);
    expect(await app.terminate()).toMatchObject({ exitCode: 0, unfinished: [] });
    expect(app.output()).toMatch(/Still waiting.*worker of the queue "invoices/);
    expect(await countJobs()).toMatchObject({ completed: 1 });
  });

  test('is named when a timeout that is set cuts it off', async () => {
    const { app, add } = await startWorker(broker, OURS[0], { timeout: 300 });
    await add(1, 3000);
    await app.hasStarted(1);
    await app.terminate();
    expect(app.output()).toMatch(/Cut off after 300 ms: worker of the queue "invoices/);
  });

  test.each([...OURS, STOCK])('that is idle ends although Redis has gone: $shutdown on Nest $nest', async (variant) => {
    const own = new Broker('Redis');
    afterTest(() => own.stop());
    const { app } = await startWorker(await own.start(), variant);
    await own.stop();
    await app.printed(/ECONNREFUSED/);
    const { tookMs } = await app.terminate();
    say('BullMQ without Redis', variant, { tookMs });
    expect(app.ids('destroyed')).toHaveLength(1);
    expect(app.output()).not.toContain('Still waiting');
  });
});
