import { Inject, Module, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import { Availability } from 'nest-cloud-kubernetes/core/internal';
import { startLastAndStopFirst } from 'nest-cloud-kubernetes/runtime/internal';
import { filter, firstValueFrom, startWith } from 'rxjs';
import { ElectedLeadership } from './elected-leadership.js';
import type { LeaderSettings } from './settings.js';

export const SETTINGS = Symbol('LeaderSettings');

/**
 * Starts the election after every other module, and stops it before any is destroyed. A global module such as
 * `LeaderModule` would start first and stop last, so the hooks are in a module of their own.
 */
@Module({})
export class LeaderLifecycleModule implements OnApplicationBootstrap, OnModuleDestroy {
  constructor(
    @Inject(ElectedLeadership) private readonly leadership: ElectedLeadership,
    @Inject(SETTINGS) private readonly settings: LeaderSettings,
    @Inject(Availability) private readonly availability: Availability,
    @Inject(ModulesContainer) modules: ModulesContainer,
  ) {
    startLastAndStopFirst(LeaderLifecycleModule, modules);
  }

  onApplicationBootstrap(): void {
    const readiness = this.availability.changes.pipe(
      startWith(this.availability.state),
      filter(({ ready }) => ready || !this.settings.election.waitForPodReady),
    );
    this.leadership.start(firstValueFrom(readiness));
  }

  onModuleDestroy(): Promise<void> {
    return this.leadership.stop();
  }
}
