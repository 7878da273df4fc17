import { MetadataScanner } from '@nestjs/core';
import { extendsClassNamed } from './class-names.js';
import { expectPrivateMember } from './private-member.js';

// The keys that these libraries' decorators leave. Importing them would make the libraries required.
const ON_EVENT = 'EVENT_LISTENER_METADATA';
const CQRS_EVENTS_HANDLER = '__eventsHandler__';
const GATEWAY = 'websockets:is_gateway';

/** The methods of a provider that are called with nobody waiting for them: event listeners, and a gateway's hooks. */
export function listenerMethodsOf(instance: object): string[] {
  const prototype = Object.getPrototypeOf(instance) as Record<string, object> | null;
  if (!prototype?.constructor) return [];
  return [
    ...new MetadataScanner()
      .getAllMethodNames(prototype)
      .filter((name) => Reflect.hasMetadata(ON_EVENT, prototype[name]!)),
    ...(Reflect.hasMetadata(CQRS_EVENTS_HANDLER, prototype.constructor) ? ['handle'] : []),
    ...(Reflect.hasMetadata(GATEWAY, prototype.constructor) ? ['handleConnection', 'handleDisconnect'] : []),
  ];
}

/** For a provider that may be @nestjs/event-emitter's own reader of that metadata. */
export function checkListenerMetadata(provider: object): void {
  if (!extendsClassNamed(provider, 'EventsMetadataAccessor')) return;
  const listener = (): void => {};
  Reflect.defineMetadata(ON_EVENT, [{ event: 'probe' }], listener);
  const found = (provider as { getEventHandlerMetadata?(listener: object): unknown }).getEventHandlerMetadata?.(
    listener,
  );
  expectPrivateMember(found !== undefined, 'The metadata of @OnEvent', 'a shutdown does not wait for event listeners');
}
