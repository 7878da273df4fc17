import type { EventEmitter } from 'node:events';
import { quote } from 'nest-cloud-kubernetes/core/internal';
import {
  closeProcessorsOf,
  extendsClassNamed,
  hasProcessors,
  type RunningWork,
} from 'nest-cloud-kubernetes/runtime/internal';
import type { Drain } from '../drain.js';
import { collect, type Provider } from '../providers.js';

interface Worker extends EventEmitter {
  readonly name: string;
  close(): Promise<void>;
}

/** The app's BullMQ workers: those of @nestjs/bullmq, and any that is a provider or that a provider keeps in a field. */
export function bullMqDrains(providers: readonly Provider[], work: RunningWork): Drain[] {
  const workers = new Set(collect(providers, ({ instance }) => [instance, ...fieldsOf(instance)].flatMap(workersIn)));
  const queues = collect(providers, ({ instance }) => (hasProcessors(instance) ? instance : []));
  const drain = (queue: string, begin: () => Promise<void>): Drain => ({
    name: `BullMQ worker ${quote(queue)}`,
    patient: true,
    begin,
  });
  return [
    ...Array.from(workers, (worker) => drain(worker.name, () => close(worker, work))),
    ...queues.map((queue) => drain(queue.name, () => closeProcessorsOf(queue))),
  ];
}

/** It takes no further job, and resolves when those in hand have ended. */
function close(worker: Worker, work: RunningWork): Promise<void> {
  // BullMQ does not await these, and `@OnWorkerEvent('failed')` is where apps record what became of a job.
  for (const event of ['completed', 'failed']) {
    const listeners = worker.rawListeners(event);
    worker.removeAllListeners(event);
    for (const listener of listeners) {
      const name = `listener of BullMQ worker ${quote(worker.name)}`;
      worker.on(event, (...args: unknown[]) => void work.follow(name, Reflect.apply(listener, worker, args)));
    }
  }
  return worker.close();
}

/** Without calling a getter. */
function fieldsOf(instance: object): unknown[] {
  if (ArrayBuffer.isView(instance) || Array.isArray(instance)) return [];
  return Object.values(Object.getOwnPropertyDescriptors(instance)).map(({ value }) => value as unknown);
}

/** A collection is judged by its first entry, since it may be a cache of millions. */
function workersIn(value: unknown): Worker[] {
  if (isWorker(value)) return [value];
  if (!Array.isArray(value) && !(value instanceof Map) && !(value instanceof Set)) return [];
  return isWorker(value.values().next().value) ? Array.from<unknown>(value.values()).filter(isWorker) : [];
}

function isWorker(value: unknown): value is Worker {
  return extendsClassNamed(value, 'Worker') && extendsClassNamed(value, 'QueueBase');
}
