import { extendsClassNamed } from './class-names.js';
import { expectPrivateMember } from './private-member.js';

/** What `@Cron`, `@Interval` and `@Timeout` leave on a method. Importing it would make @nestjs/schedule required. */
const SCHEDULED = 'SCHEDULER_TYPE';

export function isScheduled(method: object): boolean {
  return Reflect.hasMetadata(SCHEDULED, method);
}

/** For a provider that may be @nestjs/schedule's own reader of that metadata. */
export function checkScheduleMetadata(provider: unknown): void {
  if (!extendsClassNamed(provider, 'SchedulerMetadataAccessor')) return;
  const method = (): void => {};
  Reflect.defineMetadata(SCHEDULED, 'probe', method);
  const found = (provider as { getSchedulerType?(method: object): unknown }).getSchedulerType?.(method);
  const consequence = 'a scheduled @WhileLeader() method also runs at the start of each term';
  expectPrivateMember(found === 'probe', 'The metadata of @Cron, @Interval and @Timeout', consequence);
}
