import { NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import type { Leadership, LeaderTask, Term } from './leadership.js';
import { isAbortOf } from './work/leader-work.js';

type MethodName = string | symbol;

const METHODS = Symbol('WhileLeader');
/** What `@Cron`, `@Interval` and `@Timeout` of @nestjs/schedule leave on a method. */
const SCHEDULED = 'SCHEDULER_TYPE';
const leaderships = new WeakMap<object, Leadership>();

/**
 * Runs a method of a provider or controller as `Leadership.whileLeading` does. Beside `@Cron`, `@Interval` or
 * `@Timeout` the schedule decides when it runs, and followers skip it. Either way it is given the `Term`.
 */
export function WhileLeader(): MethodDecorator {
  return (prototype, name, descriptor: PropertyDescriptor) => {
    const method = descriptor.value as LeaderTask;
    descriptor.value = function (this: object, given?: Partial<Term>): unknown {
      return given?.signal ? method.call(this, given as Term) : runIfLeading(this, method);
    };
    Object.defineProperty(descriptor.value, 'name', { value: method.name });
    for (const key of Reflect.getOwnMetadataKeys(method))
      Reflect.defineMetadata(key, Reflect.getOwnMetadata(key, method), descriptor.value as object);
    Reflect.defineMetadata(METHODS, [...new Set([...leaderMethodsOf(prototype), name])], prototype);
  };
}

export function leaderMethodsOf(target: object): readonly MethodName[] {
  return (Reflect.getMetadata(METHODS, target) as MethodName[] | undefined) ?? [];
}

/** Puts an instance's decorated methods under an election. */
export function enlist(instance: object, leadership: Leadership): void {
  leaderships.set(instance, leadership);
  for (const name of leaderMethodsOf(instance)) {
    const method = Reflect.get(instance, name) as LeaderTask;
    if (Reflect.hasMetadata(SCHEDULED, method)) continue;
    const task = method.bind(instance);
    leadership.whileLeading(
      Object.defineProperty(task, 'name', { value: `${instance.constructor.name}.${String(name)}` }),
    );
  }
}

async function runIfLeading(instance: object, method: LeaderTask): Promise<unknown> {
  const leadership = leaderships.get(instance);
  if (!leadership) {
    throw new NestCloudError(
      'MODULE_MISSING',
      `${instance.constructor.name}.${method.name} has @WhileLeader(), but no election runs. Import LeaderModule.forRoot().`,
    );
  }
  return leadership.ifLeading(async (term) => {
    try {
      return await method.call(instance, term);
    } catch (error) {
      if (isAbortOf(term, error)) return undefined;
      throw error;
    }
  });
}
