import { expectPrivateMember } from './private-member.js';

export type Callback = (this: unknown, ...args: unknown[]) => unknown;

// @nestjs/schedule's registry gives its jobs and timers, and neither tells when a run has ended.

export function wrapCronCallbacks(job: object, wrap: (callback: Callback) => Callback): void {
  const callbacks = (job as { _callbacks?: Callback[] })._callbacks;
  expectPrivateMember(
    Array.isArray(callbacks),
    "cron's CronJob._callbacks",
    'a shutdown neither stops nor awaits cron jobs',
  );
  callbacks?.forEach((callback, index) => (callbacks[index] = wrap(callback)));
}

export function wrapTimerCallback(timer: unknown, wrap: (callback: Callback) => Callback): void {
  // The registry also takes a timer's number, or the stand-in of a test's fake clock.
  if (timer?.constructor?.name !== 'Timeout') return;
  const timeout = timer as { _onTimeout?: Callback | null };
  const consequence = 'a shutdown neither stops nor awaits @Interval and @Timeout';
  expectPrivateMember('_onTimeout' in timeout, "Node's Timeout._onTimeout", consequence);
  timeout._onTimeout &&= wrap(timeout._onTimeout);
}
