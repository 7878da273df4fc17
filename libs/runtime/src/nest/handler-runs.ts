import { isPromise } from 'node:util/types';
import type { INestApplicationContext } from '@nestjs/common';
import { ExternalContextCreator } from '@nestjs/core';
import type { RunningWork } from '../lifecycle/running-work.js';
import { expectPrivateMember } from './private-member.js';

type Method = (this: object, ...args: never[]) => unknown;

/** What `InterceptorsConsumer.intercept` takes. `GuardsConsumer.tryActivate` takes the first four. */
type Step = [enhancers: unknown[], args: unknown[], instance: object, handler: Method, run: () => Promise<unknown>];

interface Consumers {
  readonly guardsConsumer?: { tryActivate?: unknown };
  readonly interceptorsConsumer?: { intercept?: unknown };
}

/** The classes below are shared by all apps of a process, so each run is traced to its app by the handler's object. */
const owners = new WeakMap<object, RunningWork>();
const wrappers = new WeakSet<object>();

/** From now on, the handlers of this object count as `work`. Give the class where each request has its own instance. */
export function countHandlersOf(instanceOrClass: object, work: RunningWork): void {
  owners.set(instanceOrClass, work);
}

/**
 * Every route, message pattern and gateway message passes through Nest's two consumers. A global interceptor would not do:
 * it misses guards, a hybrid app's microservices, and a handler that runs on after an interceptor's `timeout()`.
 */
export function observeNestHandlers(app: INestApplicationContext): void {
  const { guardsConsumer: guards, interceptorsConsumer: interceptors } = app.get<unknown, Consumers>(
    ExternalContextCreator,
  );
  const holds = typeof guards?.tryActivate === 'function' && typeof interceptors?.intercept === 'function';
  const consequence = 'a shutdown waits only for handlers whose client is still there';
  if (!expectPrivateMember(holds, "Nest's GuardsConsumer or InterceptorsConsumer", consequence)) return;

  wrapOnce(
    guards!,
    'tryActivate',
    (original) =>
      function (this: object, ...step: Step) {
        const verdict: unknown = Reflect.apply(original, this, step);
        if (isPromise(verdict)) workOf(step[2])?.watch(nameOf(step[2], step[3]), verdict);
        return verdict;
      },
  );
  wrapOnce(
    interceptors!,
    'intercept',
    (original) =>
      function (this: object, ...step: Step) {
        const [enhancers, , instance, handler, run] = step;
        const work = workOf(instance);
        if (!work) return Reflect.apply(original, this, step) as unknown;
        const name = nameOf(instance, handler);
        if (enhancers?.length > 0) step[4] = () => work.follow(name, run());
        return work.follow(name, Reflect.apply(original, this, step) as unknown);
      },
  );
}

/** Counts the runs of a method that a library calls by itself, past Nest's consumers, such as an `@OnEvent` listener. */
export function observeMethod(instance: object, method: string): void {
  wrapOnce(
    instance,
    method,
    (original) =>
      function (this: object | undefined, ...args: unknown[]) {
        const result: unknown = Reflect.apply(original, this, args);
        const work = this && isPromise(result) ? workOf(this) : undefined;
        return work ? (result as Promise<unknown>).finally(work.begin(nameOf(this!, original))) : result;
      },
  );
}

function workOf(instance: object): RunningWork | undefined {
  return owners.get(instance) ?? owners.get(instance?.constructor);
}

function nameOf(instance: object, method: Method): string {
  return `${instance.constructor.name}.${method.name}`;
}

/** On the class, with the method's name and its decorators' metadata. */
function wrapOnce(instance: object, name: string, wrap: (original: Method) => Method): void {
  const prototype = Object.getPrototypeOf(instance) as Record<string, unknown>;
  const original = prototype[name];
  if (typeof original !== 'function' || wrappers.has(original)) return;
  const value = wrap(original as Method);
  Object.defineProperties(value, { name: { value: original.name }, length: { value: original.length } });
  for (const key of Reflect.getOwnMetadataKeys(original))
    Reflect.defineMetadata(key, Reflect.getOwnMetadata(key, original), value);
  wrappers.add(value);
  Reflect.defineProperty(prototype, name, { value, writable: true, configurable: true });
}
