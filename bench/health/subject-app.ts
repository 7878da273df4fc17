import 'reflect-metadata';
import { Controller, Get, Module, type ModuleMetadata } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import {
  HealthCheck,
  type HealthCheckResult,
  HealthCheckService,
  type HealthIndicatorFunction,
  MemoryHealthIndicator,
  TerminusModule,
} from '@nestjs/terminus';
import type { Reading, Variant } from './subject.js';

// The app under measurement, as a process of its own. It answers each message with a reading.

function checksOf(memory: MemoryHealthIndicator): Record<string, HealthIndicatorFunction> {
  return { heap: () => memory.checkHeap('heap', 2 ** 40), db: async () => ({ db: { status: 'up' } }) };
}

@Controller('health')
class TerminusController {
  readonly #checks: HealthIndicatorFunction[];

  constructor(
    private readonly health: HealthCheckService,
    memory: MemoryHealthIndicator,
  ) {
    this.#checks = Object.values(checksOf(memory));
  }

  @Get('readiness')
  @HealthCheck()
  readiness(): Promise<HealthCheckResult> {
    return this.health.check(this.#checks);
  }
}

const terminus: ModuleMetadata = { imports: [TerminusModule], controllers: [TerminusController] };

const variants: Record<Variant, () => Promise<ModuleMetadata>> = {
  terminus: async () => terminus,
  'client-node': () => import('@kubernetes/client-node').then(() => terminus),
  health: async () => {
    const { HealthModule } = await import('nest-cloud-kubernetes/health');
    const useFactory = (memory: MemoryHealthIndicator) => ({
      indicators: checksOf(memory),
      groups: { readiness: ['heap', 'db'] },
    });
    return { imports: [HealthModule.forRootAsync({ inject: [MemoryHealthIndicator], useFactory })] };
  },
  // From the package's root, as users write it, and with the balancer beside the four.
  'main-modules': async () => {
    const { ConfigMapModule, DiscoveryModule, HealthModule, LoadBalancerModule, ProfileModule } =
      await import('nest-cloud-kubernetes');
    const config = ConfigMapModule.forRoot({ name: 'orders' });
    return {
      imports: [
        ProfileModule.forRoot(),
        config,
        DiscoveryModule.forRoot(),
        LoadBalancerModule.forRoot(),
        HealthModule.forRoot(),
      ],
    };
  },
};

class AppModule {}
Module(await variants[process.argv[2] as Variant]())(AppModule);
const app = await NestFactory.create(AppModule, { logger: ['error'] });
await app.listen(0, '127.0.0.1');
const bootMs = performance.now();

function sendReading(): void {
  const { user, system } = process.cpuUsage();
  const reading: Reading = {
    port: app.getHttpServer().address().port,
    bootMs,
    rssMb: process.memoryUsage.rss() / 2 ** 20,
    cpuUs: user + system,
  };
  process.send?.(reading);
}
process.on('message', sendReading).on('disconnect', () => process.exit());
sendReading();
