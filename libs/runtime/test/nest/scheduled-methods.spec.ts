import { expect, test } from '@jest/globals';
import { Cron, Interval, ScheduleModule, Timeout } from '@nestjs/schedule';
import { DiscoveryService } from '@nestjs/core';
import { LeaderModule } from 'nest-cloud-kubernetes/leader';
import { checkScheduleMetadata, isScheduled } from 'nest-cloud-kubernetes/runtime/internal';
import { boot } from '../../../../test/support/app.js';
import { compatibilityWarnings, warningsOf } from './support.js';

class Jobs {
  @Cron('0 0 1 1 *')
  cron() {}

  @Interval(1000)
  interval() {}

  @Timeout(1000)
  timeout() {}

  plain() {}
}

test("each of @nestjs/schedule's decorators is recognised", () => {
  const names = ['cron', 'interval', 'timeout', 'plain'];
  expect(names.map((name) => isScheduled(Reflect.get(Jobs.prototype, name)))).toEqual([true, true, true, false]);
});

test("the check finds the library's reader, and warns only if that reads another key", async () => {
  const { app, logs } = await boot({ imports: [ScheduleModule.forRoot(), LeaderModule.forRoot({ lease: 'jobs' })] });
  expect(compatibilityWarnings(logs)).toEqual([]);
  const providers = app.get(DiscoveryService).getProviders();
  const reader = providers.find(({ name }) => name === 'SchedulerMetadataAccessor')?.instance;
  reader.getSchedulerType = () => undefined;
  expect(warningsOf(() => checkScheduleMetadata(reader))).toEqual([expect.stringContaining('@WhileLeader()')]);
});
