import { describe, expect, test } from '@jest/globals';
import { Injectable, type ModuleMetadata } from '@nestjs/common';
import { Cron, Interval, ScheduleModule, SchedulerRegistry, Timeout } from '@nestjs/schedule';
import { enableGracefulShutdown } from 'nest-cloud-kubernetes/shutdown';
import { boot } from '../../../test/support/app.js';
import { complaints, slowWork, startDrained, waitsFor } from './support.js';

async function start(kind: string, metadata: ModuleMetadata) {
  const imports = [ScheduleModule.forRoot()];
  if (kind === 'web') return startDrained({ imports, ...metadata });
  const { app, logs } = await boot({ imports, ...metadata });
  const shutdown = enableGracefulShutdown(app);
  return { app, logs, shutDown: () => shutdown.shutDown() };
}

describe.each(['web', 'standalone'])('in a %s app', (kind) => {
  test('a running @Interval ends before anything is destroyed, and no other starts', async () => {
    const work = slowWork();
    @Injectable()
    class Jobs {
      @Interval('sweep', 20)
      sweep() {
        return work.run();
      }
    }
    const { logs, shutDown } = await start(kind, { providers: [Jobs, work.pool] });
    await work.started();
    const done = shutDown();
    const runs = work.events.length;
    // Several periods after the signal.
    await waitsFor(logs, 'scheduled interval "sweep"');
    work.release();
    await done;
    expect(work.events).toEqual([...Array(runs).fill('started'), ...Array(runs).fill('finished'), 'destroyed']);
    expect(complaints(logs)).toEqual([]);
  });

  test('so does a @Cron, while its ticks go on', async () => {
    const work = slowWork();
    @Injectable()
    class Jobs {
      @Cron('0 0 1 1 *')
      report() {
        return work.run();
      }
    }
    const { app, logs, shutDown } = await start(kind, { providers: [Jobs, work.pool] });
    const [job] = app.get(SchedulerRegistry).getCronJobs().values();
    await job.fireOnTick();
    const done = shutDown();
    await job.fireOnTick();
    await waitsFor(logs, 'cron job "0 0 1 1 *"');
    work.release();
    await done;
    expect(work.events).toEqual(['started', 'finished', 'destroyed']);
  });

  test('so does a @Timeout, and a timer that is added in code does not start', async () => {
    const work = slowWork();
    @Injectable()
    class Jobs {
      @Timeout(50)
      warm() {
        return work.run();
      }
    }
    const { app, logs, shutDown } = await start(kind, { providers: [Jobs, work.pool] });
    await work.started();
    app.get(SchedulerRegistry).addTimeout(
      'later',
      setTimeout(() => work.events.push('later'), 1),
    );
    const done = shutDown();
    await waitsFor(logs, 'scheduled timeout');
    work.release();
    await done;
    expect(work.events).toEqual(['started', 'finished', 'destroyed']);
  });
});
