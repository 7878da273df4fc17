import { expect, test } from '@jest/globals';
import Bull from 'bull';
import { afterTest } from '../support/app.js';
import { OURS, startApp, STOCK, type Variant } from './support/apps.js';
import { describeBroker } from './support/brokers.js';

describeBroker('Redis', 'a processor of @nestjs/bull', (broker) => {
  async function stopUnderLoad(variant: Variant) {
    const connection = { host: broker.host, port: broker.port };
    const queue = new Bull(variant.shutdown, { redis: connection });
    afterTest(() => queue.close());
    const app = await startApp<any>('bull-worker', variant, { connection, queue: queue.name, delay: 2500 });
    await queue.addBulk(Array.from({ length: 20 }, (_, index) => ({ data: { id: `j${index}`, ms: 900 } })));
    await app.hasStarted(2);
    return { ...(await app.terminate()), started: app.ids('started').length, counts: await queue.getJobCounts() };
  }

  test('takes no new job and finishes those in hand', async () => {
    const end = await stopUnderLoad(OURS[0]);
    expect(end).toMatchObject({ exitCode: 0, lastStartMs: 0, unfinished: [], complaints: [] });
    expect(end.counts).toMatchObject({ completed: end.started, active: 0, failed: 0, waiting: 20 - end.started });
  });

  test('meets the closed pool on stock Nest', async () => {
    expect((await stopUnderLoad(STOCK)).unfinished).not.toEqual([]);
  });
});
