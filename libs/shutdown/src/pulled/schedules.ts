import { quote } from 'nest-cloud-kubernetes/core/internal';
import {
  type Callback,
  extendsClassNamed,
  type ShutdownHandle,
  wrapCronCallbacks,
  wrapTimerCallback,
} from 'nest-cloud-kubernetes/runtime/internal';
import { collect, type Provider } from '../providers.js';

interface CronJob {
  readonly cronTime: { readonly source: unknown };
}

/** `SchedulerRegistry` of @nestjs/schedule. */
interface Registry {
  getCronJobs(): Map<string, CronJob>;
  getIntervals(): string[];
  getTimeouts(): string[];
  getInterval(name: string): unknown;
  getTimeout(name: string): unknown;
  addCronJob(name: string, job: CronJob): void;
  addInterval(name: string, timer: unknown): void;
  addTimeout(name: string, timer: unknown): void;
}

/** What a job without a name is registered under. */
const UUID = /^[\da-f-]{36}$/;

/**
 * Counts each run of a scheduled job, by a decorator or added in code, and lets none start after the signal. The timers
 * stay for @nestjs/schedule to clear: stopping a cron job twice would run its `onComplete` twice.
 */
export function observeSchedules(providers: readonly Provider[], { work, signal }: ShutdownHandle): void {
  const guard =
    (name: string) =>
    (callback: Callback): Callback =>
      function (...args) {
        return signal.aborted ? undefined : work.follow(name, callback.apply(this, args));
      };
  const cron = (name: string, job: CronJob): void =>
    wrapCronCallbacks(job, guard(`cron job ${quote(UUID.test(name) ? String(job.cronTime.source) : name)}`));
  const timer =
    (kind: string) =>
    (name: string, ref: unknown): void =>
      wrapTimerCallback(ref, guard(UUID.test(name) ? `scheduled ${kind}` : `scheduled ${kind} ${quote(name)}`));
  const [interval, timeout] = [timer('interval'), timer('timeout')];

  const registries = collect(providers, ({ instance }) =>
    extendsClassNamed(instance, 'SchedulerRegistry') ? (instance as Registry) : [],
  );
  for (const registry of registries) {
    // A standalone app has started its jobs by now.
    registry.getCronJobs().forEach((job, name) => cron(name, job));
    for (const name of registry.getIntervals()) interval(name, registry.getInterval(name));
    for (const name of registry.getTimeouts()) timeout(name, registry.getTimeout(name));
    registry.addCronJob = followedBy(registry.addCronJob.bind(registry), cron);
    registry.addInterval = followedBy(registry.addInterval.bind(registry), interval);
    registry.addTimeout = followedBy(registry.addTimeout.bind(registry), timeout);
  }
}

function followedBy<Args extends unknown[]>(...steps: ((...args: Args) => void)[]): (...args: Args) => void {
  return (...args) => steps.forEach((step) => step(...args));
}
