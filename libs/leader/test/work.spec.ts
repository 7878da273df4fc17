import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { beforeEach, describe, expect, test } from '@jest/globals';
import { Injectable, Scope } from '@nestjs/common';
import { Interval, ScheduleModule } from '@nestjs/schedule';
import { Contributions } from 'nest-cloud-kubernetes/core/internal';
import { type Term, WhileLeader } from 'nest-cloud-kubernetes/leader';
import { boot } from '../../../test/support/app.js';
import { elapse, useFastClock } from '../../../test/support/clock.js';
import { eventually } from '../../../test/support/eventually.js';
import { candidate, leader, LONG, renewals, setLease, specOf, startApi } from './candidates.js';

function gate() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, opened };
}

beforeEach(useFastClock);

describe('whileLeading', () => {
  test('runs a task that throws again, and logs why', async () => {
    const { leadership, logs } = await leader(await startApi());
    let runs = 0;
    leadership.whileLeading(function sweep() {
      if (++runs === 1) throw new Error('no database');
    });
    await eventually(() => expect(runs).toBe(2));
    expect(logs.join()).toContain('task sweep failed and will run again: no database');
  });

  test("keeps the settings that a task's error quotes out of the log", async () => {
    const { leadership, logs } = await leader(await startApi(), LONG, { env: { DB_PASSWORD: 'hunter2marker' } });
    leadership.whileLeading(() => Promise.reject(new Error('pg://u:hunter2marker@h refused')));
    await eventually(() => expect(logs.join()).toContain('pg://u:${DB_PASSWORD}@h refused'));
  });

  test('stops one task on request, and logs no error for an abort', async () => {
    const { leadership, logs } = await leader(await startApi());
    const running = new Set<string>();
    const [stop] = ['a', 'b'].map((name) =>
      leadership.whileLeading(({ signal }) => {
        running.add(name);
        return delay(60_000, null, { signal }).finally(() => running.delete(name));
      }),
    );
    await eventually(() => expect(running.size).toBe(2));
    await stop!();
    expect([...running]).toEqual(['b']);
    expect(logs.filter((line) => line.startsWith('ERROR'))).toEqual([]);
  });

  test("does not start a task while the previous term's run goes on", async () => {
    const api = await startApi();
    const { leadership, changes } = await leader(api);
    const { open, opened } = gate();
    const fences: number[] = [];
    leadership.whileLeading(({ fence }) => (fences.push(fence), opened));
    setLease(api, { holderIdentity: '', leaseTransitions: 0 });
    await eventually(() => expect(changes).toEqual([true, false, true]));
    await renewals(api, 1);
    expect(fences).toEqual([1]);
    open();
    await eventually(() => expect(fences).toEqual([1, 2]));
  });
});

describe('at shutdown', () => {
  test.each(['whileLeading', 'ifLeading'] as const)('the Lease is renewed until %s has stopped', async (way) => {
    const api = await startApi();
    const { app, leadership } = await leader(api);
    const [started, finish] = [gate(), gate()];
    void leadership[way](async ({ signal }) => {
      started.open();
      await once(signal, 'abort');
      await finish.opened;
    });
    await started.opened;
    const drained = Promise.all(app.get(Contributions).drainHooks.map(async (hook) => hook.onDrain()));
    await renewals(api, 3);
    expect([leadership.isLeader, specOf(api).holderIdentity]).toEqual([false, leadership.identity]);
    finish.open();
    await drained;
    expect(specOf(api)).toMatchObject({ holderIdentity: '', leaseDurationSeconds: 1, leaseTransitions: 0 });
    await eventually(() => expect(api.openWatches).toBe(0));
  });

  test('work that does not stop keeps the Lease from being released', async () => {
    const api = await startApi();
    const { app, leadership, logs } = await leader(api, { ...LONG, stopTimeout: 50 });
    await new Promise((started) => leadership.whileLeading(() => (started(0), gate().opened)));
    await app.close();
    expect(specOf(api).holderIdentity).toBe(leadership.identity);
    expect(logs.join()).toContain('left to expire');
  });

  test("a successor's Lease is left alone, although the leader had not heard of it", async () => {
    const api = await startApi();
    const { app } = await leader(api, { ...LONG, retryPeriod: '2m' });
    setLease(api, { holderIdentity: 'other', leaseDurationSeconds: 60, leaseTransitions: 1 });
    await app.close();
    expect(specOf(api).holderIdentity).toBe('other');
  });
});

describe('@WhileLeader', () => {
  test("runs between the root module's bootstrap and its destruction, once for an aliased provider", async () => {
    const events: string[] = [];
    class Sweeper {
      @WhileLeader()
      async sweep({ signal, fence }: Term) {
        events.push(`start ${fence}`);
        await once(signal, 'abort');
        events.push(await elapse(50).then(() => 'stop'));
      }
    }
    @Injectable()
    class Invoices extends Sweeper {
      onApplicationBootstrap = async () => events.push(await elapse(200).then(() => 'bootstrap'));
      onModuleDestroy = () => events.push('destroy');
    }
    const providers = [Invoices, { provide: 'alias', useExisting: Invoices }];
    const { app } = await leader(await startApi(), LONG, { providers });
    await app.close();
    expect(events.slice(0, 4)).toEqual(['bootstrap', 'start 1', 'stop', 'destroy']);
  });

  @Injectable()
  class Reports {
    readonly runs = new Set<string>();

    @Interval(20)
    @WhileLeader()
    daily({ fence }: Term) {
      this.runs.add(`daily ${fence}`);
    }

    @WhileLeader()
    @Interval(20)
    weekly({ fence }: Term) {
      this.runs.add(`weekly ${fence}`);
    }

    @WhileLeader()
    @Interval(3_600_000)
    notDue() {
      this.runs.add('not due');
    }
  }
  const scheduled = () => ({ imports: [ScheduleModule.forRoot()], providers: [Reports] });

  test('lets a scheduled job run on the leader alone, in either order of the decorators', async () => {
    const api = await startApi();
    const a = await leader(api, LONG, scheduled());
    const b = await candidate(api, LONG, scheduled());
    await renewals(api, 3);
    expect([...a.app.get(Reports).runs].sort()).toEqual(['daily 1', 'weekly 1']);
    expect([...b.app.get(Reports).runs]).toEqual([]);
    await a.app.close();
    await eventually(() => expect([...b.app.get(Reports).runs].sort()).toEqual(['daily 2', 'weekly 2']));
  });

  test('without LeaderModule, a scheduled job does not run and says why', async () => {
    const { app, logs } = await boot(scheduled());
    await eventually(() => expect(logs.join()).toContain('Import LeaderModule.forRoot()'));
    expect(app.get(Reports).runs.size).toBe(0);
  });

  test('a unit test can call the method with a term of its own', () => {
    const reports = new Reports();
    reports.daily({ signal: new AbortController().signal, fence: 9 });
    expect([...reports.runs]).toEqual(['daily 9']);
  });

  test('on a request-scoped provider stops the boot', async () => {
    @Injectable({ scope: Scope.REQUEST })
    class PerRequest {
      @WhileLeader()
      run() {}
    }
    await expect(candidate(await startApi(), LONG, { providers: [PerRequest] })).rejects.toMatchObject({
      code: 'LEADER_TASK_SCOPED',
    });
  });
});
