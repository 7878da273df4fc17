import type { DrainHook, OnApplicationDrain } from 'nest-cloud-kubernetes/core/internal';
import {
  checkListenerMetadata,
  checkProcessors,
  countHandlersOf,
  extendsClassNamed,
  listenerMethodsOf,
  observeMethod,
  type RunningWork,
} from 'nest-cloud-kubernetes/runtime/internal';
import { isObservable } from 'rxjs';
import type { Drain } from './drain.js';

/** A provider, a controller or a module of the app. */
export interface Provider {
  /** For one that is request-scoped, Nest's empty stand-in of the same class. */
  readonly instance: object;
  readonly isSingleton: boolean;
}

/** Their events are sent once, whether or not anybody subscribes. */
const NESTS_OWN = ['ClientProxy', 'ClientKafka'];
const BOOT_HOOKS = ['onModuleInit', 'onApplicationBootstrap'];

/** A provider may be a proxy that throws when it is read outside a request, as those of nestjs-cls do. It has nothing of ours. */
export function collect<T>(providers: readonly Provider[], find: (provider: Provider) => T | readonly T[]): T[] {
  return providers.flatMap((provider) => {
    try {
      return find(provider);
    } catch {
      return [];
    }
  });
}

/** The objects of one kind that are providers, or that a provider keeps in a field, alone or in a collection. */
export function heldBy<T>(providers: readonly Provider[], is: (value: unknown) => value is T): T[] {
  const within = (value: unknown): T[] => {
    if (is(value)) return [value];
    if (!Array.isArray(value) && !(value instanceof Map) && !(value instanceof Set)) return [];
    // A collection is judged by its first entry, since it may be a cache of millions.
    return is(value.values().next().value) ? Array.from<unknown>(value.values()).filter(is) : [];
  };
  return [...new Set(collect(providers, ({ instance }) => [instance, ...fieldsOf(instance)].flatMap(within)))];
}

/** Without calling a getter. */
function fieldsOf(instance: object): unknown[] {
  if (ArrayBuffer.isView(instance) || Array.isArray(instance)) return [];
  return Object.values(Object.getOwnPropertyDescriptors(instance)).map(({ value }) => value as unknown);
}

/** Counts each run of the providers' handlers and listeners, and each event that they publish. */
export function observeProviders(providers: readonly Provider[], work: RunningWork): void {
  collect(providers, ({ instance, isSingleton }) => {
    countHandlersOf(isSingleton ? instance : instance.constructor, work);
    checkListenerMetadata(instance);
    checkProcessors(instance);
    for (const method of listenerMethodsOf(instance)) observeMethod(instance, method);
  });
  observeClients(providers, work);
}

/** Also for the moment of the signal: Nest fills `@Client()` fields only in `init()`. */
export function observeClients(providers: readonly Provider[], work: RunningWork): void {
  const isClient = (value: unknown): value is object => extendsClassNamed(value, 'ClientProxy');
  for (const client of heldBy(providers, isClient)) observePublishing(client, work);
}

/** A handler often ends with an `emit` that it does not await, and closing the client would drop that event. */
function observePublishing(client: object, work: RunningWork): void {
  const name = `${client.constructor.name}.emit`;
  const around = (method: string, observe: (result: unknown) => unknown): void => {
    const methods = Object.getPrototypeOf(client) as Record<string, ((...args: unknown[]) => unknown) | undefined>;
    if (!methods[method] || Object.hasOwn(client, method)) return;
    const value = (...args: unknown[]): unknown => observe(methods[method]!.apply(client, args));
    Object.defineProperty(client, method, { value, writable: true, configurable: true });
  };
  for (const method of ['emit', 'emitBatch'].filter((each) => NESTS_OWN.includes(classDefining(client, each)))) {
    around(method, (published) => {
      if (isObservable(published)) published.subscribe({ error: () => {} }).add(work.begin(name));
      return published;
    });
  }
  // A subclass's own `emit` may send once for each subscriber, so there only the write is awaited, and not the connecting.
  if (!Object.hasOwn(client, 'emit')) around('dispatchEvent', (written) => work.follow(name, written));
}

function classDefining(value: object | null, method: string): string {
  if (!value) return '';
  return Object.hasOwn(value, method)
    ? value.constructor.name
    : classDefining(Object.getPrototypeOf(value) as object, method);
}

export function hookDrains(providers: readonly Provider[], ownHooks: readonly DrainHook[]): Drain[] {
  const users = collect(providers, ({ instance, isSingleton }) => {
    const hook = instance as OnApplicationDrain;
    if (!isSingleton || typeof hook.onApplicationDrain !== 'function') return [];
    return { name: `${instance.constructor.name}.onApplicationDrain`, begin: () => hook.onApplicationDrain() };
  });
  return [...ownHooks.map((hook) => ({ name: 'A drain hook', begin: () => hook.onDrain() })), ...users];
}

/**
 * Stops a boot at its next hook, since hooks are where workers, schedules and the election start. Nest has no way to
 * cancel one, and a hook that threw would reach `main.ts` as a crash.
 */
export function haltBoot(providers: readonly Provider[]): void {
  const never = { value: () => new Promise(() => {}), writable: true, configurable: true };
  collect(providers, ({ instance }) => {
    for (const hook of BOOT_HOOKS) if (hook in instance) Reflect.defineProperty(instance, hook, never);
  });
}
