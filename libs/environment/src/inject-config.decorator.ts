import { Inject } from '@nestjs/common';
import type { ConfigDefinition } from './define-config.js';

/** Injects the definition's `LiveConfig`. */
export function InjectConfig(definition: ConfigDefinition): PropertyDecorator & ParameterDecorator {
  return Inject(definition.token);
}
