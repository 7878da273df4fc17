import type { EventEmitter } from 'node:events';
import { quote } from 'nest-cloud-kubernetes/core/internal';
import {
  closeProcessorsOf,
  extendsClassNamed,
  hasProcessors,
  type RunningWork,
} from 'nest-cloud-kubernetes/runtime/internal';
import type { Drain } from '../drain.js';
import { collect, heldBy, type Provider } from '../providers.js';

interface Worker extends EventEmitter {
  readonly name: string;
  close(): Promise<void>;
}

/** A queue of Bull, BullMQ's forerunner, is its own worker. */
interface BullQueue {
  readonly name: string;
  pause(isLocal: true): Promise<void>;
}

/** The app's workers: those of @nestjs/bullmq and @nestjs/bull, and any that a provider is or keeps in a field. */
export function bullMqDrains(providers: readonly Provider[], work: RunningWork): Drain[] {
  const queues = collect(providers, ({ instance }) => (hasProcessors(instance) ? instance : []));
  const drain = (queue: string, begin: () => Promise<void>): Drain => ({
    name: `worker of the queue ${quote(queue)}`,
    patient: true,
    begin,
  });
  return [
    ...heldBy(providers, isWorker).map((worker) => drain(worker.name, () => close(worker, work))),
    ...heldBy(providers, isBullQueue).map((queue) => drain(queue.name, () => queue.pause(true))),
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
      const name = `listener of the queue ${quote(worker.name)}`;
      worker.on(event, (...args: unknown[]) => void work.follow(name, Reflect.apply(listener, worker, args)));
    }
  }
  return worker.close();
}

function isWorker(value: unknown): value is Worker {
  return extendsClassNamed(value, 'Worker') && extendsClassNamed(value, 'QueueBase');
}

function isBullQueue(value: unknown): value is BullQueue {
  return extendsClassNamed(value, 'Queue') && 'whenCurrentJobsFinished' in (value as object);
}
