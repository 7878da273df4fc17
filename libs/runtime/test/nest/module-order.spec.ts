import { expect, test } from '@jest/globals';
import { Global, Inject, Module } from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import { startLastAndStopFirst } from 'nest-cloud-kubernetes/runtime/internal';
import { boot, moduleOf } from '../../../../test/support/app.js';
import { compatibilityWarnings } from './support.js';

test('a module deep in the graph starts after the root and the global modules, and stops before them', async () => {
  const events: string[] = [];
  const hooks = (name: string) => ({
    provide: name,
    useValue: {
      onApplicationBootstrap: () => events.push(`start ${name}`),
      onModuleDestroy: () => events.push(`stop ${name}`),
    },
  });

  @Module({ providers: [hooks('last')] })
  class Last {
    constructor(@Inject(ModulesContainer) modules: ModulesContainer) {
      startLastAndStopFirst(Last, modules);
    }
  }

  @Global()
  @Module({ imports: [Last], providers: [hooks('global')] })
  class Shared {}

  const { app, logs } = await boot({ imports: [moduleOf({ imports: [Shared] })], providers: [hooks('root')] });
  await app.close();
  expect(events).toEqual(['start global', 'start root', 'start last', 'stop last', 'stop root', 'stop global']);
  expect(compatibilityWarnings(logs)).toEqual([]);
});
