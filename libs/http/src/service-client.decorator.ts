import { SetMetadata, type Type } from '@nestjs/common';
import type { ClientDefinition, ServiceClientOptions } from './client.js';

const CLIENT = Symbol('ServiceClient');

/** Marks a class whose routes call `serviceId`. The class itself is left as it is. */
export function ServiceClient(serviceId: string, options: ServiceClientOptions = {}): ClassDecorator {
  return SetMetadata(CLIENT, { serviceId, options } satisfies ClientDefinition);
}

export function clientDefinitionOf(type: Type): ClientDefinition | undefined {
  return typeof type === 'function' ? (Reflect.getMetadata(CLIENT, type) as ClientDefinition | undefined) : undefined;
}
