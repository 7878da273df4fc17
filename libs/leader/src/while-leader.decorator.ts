import { NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import { isScheduled } from 'nest-cloud-kubernetes/runtime/internal';
import type { Leadership, LeaderTask, Term } from './leadership.js';
import { isAbortOf } from './work/leader-work.js';
import { isIssuedTerm, termWithin } from './work/term-control.js';

type MethodName = string | symbol;

export interface Enlistment {
  readonly leadership: Leadership;
  /** With Kubernetes off, as in a unit test, a caller may bring a `Term` of its own. */
  readonly takesOwnTerms: boolean;
}

const METHODS = Symbol('WhileLeader');
const enlistments = new WeakMap<object, Enlistment>();

/**
 * Runs a method of a provider or controller as `Leadership.whileLeading` does. Beside `@Cron`, `@Interval` or
 * `@Timeout` the schedule decides when it runs, and followers skip it. Either way it is given the `Term`. A call from
 * your own code runs on the leader alone too, and a `{ signal }` that it passes is joined with the term's.
 */
export function WhileLeader(): MethodDecorator {
  return (prototype, name, descriptor: PropertyDescriptor) => {
    const method = descriptor.value as LeaderTask;
    descriptor.value = function (this: object, given?: Partial<Term>): unknown {
      if (given && isIssuedTerm(given)) return given.signal.aborted ? Promise.resolve() : method.call(this, given);
      const isOwnTerm = given?.signal && given.fence !== undefined && (enlistments.get(this)?.takesOwnTerms ?? true);
      return isOwnTerm ? method.call(this, given as Term) : runIfLeading(this, method, given?.signal);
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
export function enlist(instance: object, enlistment: Enlistment): void {
  enlistments.set(instance, enlistment);
  for (const name of leaderMethodsOf(instance)) {
    const method = Reflect.get(instance, name) as LeaderTask;
    if (isScheduled(method)) continue;
    const task = method.bind(instance);
    enlistment.leadership.whileLeading(
      Object.defineProperty(task, 'name', { value: `${instance.constructor.name}.${String(name)}` }),
    );
  }
}

async function runIfLeading(instance: object, method: LeaderTask, signal: AbortSignal | undefined): Promise<unknown> {
  const leadership = enlistments.get(instance)?.leadership;
  if (!leadership) {
    throw new NestCloudError(
      'MODULE_MISSING',
      `${instance.constructor.name}.${method.name} has @WhileLeader(), but no election runs. Import LeaderModule.forRoot().`,
    );
  }
  return leadership.ifLeading(async (whole) => {
    const term = signal ? termWithin(whole, signal) : whole;
    try {
      return await method.call(instance, term);
    } catch (error) {
      if (isAbortOf(term, error)) return undefined;
      throw error;
    }
  });
}
