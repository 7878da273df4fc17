import type { Type } from '@nestjs/common';
import type { ModulesContainer } from '@nestjs/core';
import { expectPrivateMember } from './private-member.js';

/** Nest starts modules by falling distance from the root, and has no hook for "all have started". */
export function startLastAndStopFirst(type: Type, modules: ModulesContainer): void {
  for (const module of modules.values()) {
    if (module.metatype !== type) continue;
    const consequence = 'the app may turn ready, or lead, before all its modules have started';
    if (expectPrivateMember(typeof module.distance === 'number', "Nest's Module.distance", consequence))
      module.distance = -1;
  }
}
