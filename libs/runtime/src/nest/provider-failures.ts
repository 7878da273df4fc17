import type { ModulesContainer } from '@nestjs/core';
import { expectPrivateMember } from './private-member.js';

interface Settling {
  readonly isTransient: boolean;
  readonly settlementSignal?: { asPromise(): Promise<unknown> };
}

/**
 * Tells of each provider that cannot be built. `NestFactory.create` logs that error and ends the process, with no hook
 * and no exception to listen for. Call it from a provider's factory, when Nest has begun to build them all.
 */
export function onProviderFailure(modules: ModulesContainer, listener: (error: unknown) => void): void {
  const signals = [...modules.values()]
    .flatMap(({ providers }) => [...providers.values()] as Settling[])
    // One that fails for an optional dependency does not stop the boot. Otherwise its consumer fails too.
    .filter(({ isTransient }) => !isTransient)
    .flatMap(({ settlementSignal }) => settlementSignal ?? []);
  const holds = signals.length > 0 && signals.every((signal) => typeof signal.asPromise === 'function');
  if (!expectPrivateMember(holds, "Nest's settlementSignal", 'a failed boot leaves no termination message')) return;
  for (const signal of signals) void signal.asPromise().then((error) => error && listener(error), listener);
}
