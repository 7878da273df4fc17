import type { Type } from '@nestjs/common';
import type { ModulesContainer } from '@nestjs/core';
import { expectPrivateMember } from './private-member.js';

interface Building {
  readonly instance: unknown;
  readonly settlementSignal?: { readonly completed?: unknown };
}

/**
 * Gives a test for what Nest hands out in the place of a provider of `type` that it has yet to build: `null`, or an
 * object whose constructor has not run. Call it from a provider's factory, when Nest has begun to build them all.
 */
export function placeholderTest(modules: ModulesContainer, type: Type): (instance: unknown) => boolean {
  const providers = [...modules.values()].flatMap(
    ({ providers }) => providers.get(type) ?? [],
  ) as unknown[] as Building[];
  const holds = providers.every(({ settlementSignal }) => typeof settlementSignal?.completed === 'boolean');
  expectPrivateMember(holds, "Nest's settlementSignal", `${type.name} may be used before it is built`);
  return (instance) => providers.some((one) => one.instance === instance && one.settlementSignal?.completed === false);
}
