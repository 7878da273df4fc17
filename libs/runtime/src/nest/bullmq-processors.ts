import { extendsClassNamed } from './class-names.js';
import { expectPrivateMember } from './private-member.js';

interface NestQueue {
  readonly name: string;
  readonly opts: { readonly processors?: readonly unknown[] };
  onApplicationShutdown(this: object): Promise<void>;
}

/** Whether it is a queue of `BullModule.registerQueue({ processors })`. */
export function hasProcessors(provider: object): provider is NestQueue {
  return listsProcessors(provider) && Object.hasOwn(provider, 'onApplicationShutdown');
}

export function checkProcessors(provider: object): void {
  const holds = !listsProcessors(provider) || hasProcessors(provider);
  expectPrivateMember(
    holds,
    "The shutdown hook of @nestjs/bullmq's queues",
    'their processors take jobs during a shutdown',
  );
}

function listsProcessors(provider: object): boolean {
  return extendsClassNamed(provider, 'QueueBase') && Boolean((provider as NestQueue).opts.processors?.length);
}

/**
 * Only the queue's shutdown hook can reach those workers. It closes them and then `this`, so it is given a stand-in, and
 * the queue stays open for adding jobs.
 */
export function closeProcessorsOf(queue: NestQueue): Promise<void> {
  const standIn: unknown = Object.create(queue, { close: { value: async () => {} }, disconnect: { value: undefined } });
  return queue.onApplicationShutdown.call(standIn as object);
}
