import 'reflect-metadata';
import type { Server, ServerResponse } from 'node:http';
import { Controller, type DynamicModule, Get, Module, type ModuleMetadata } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import {
  HealthCheck,
  type HealthCheckResult,
  HealthCheckService,
  type HealthIndicatorFunction,
  MemoryHealthIndicator,
  TerminusModule,
} from '@nestjs/terminus';
import type * as Suite from 'nest-cloud-kubernetes';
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

@Controller()
class RoutesController {
  @Get('items')
  async items(): Promise<object> {
    return { id: 1 };
  }
}

const routes = async (): Promise<ModuleMetadata> => ({ controllers: [RoutesController] });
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
  routes,
  'drained-routes': routes,
  floor: async () => terminus,
  subpaths: async () => {
    const libs = await Promise.all([
      import('nest-cloud-kubernetes/profile'),
      import('nest-cloud-kubernetes/config'),
      import('nest-cloud-kubernetes/discovery'),
      import('nest-cloud-kubernetes/health'),
    ]);
    return { imports: mainModules(Object.assign({}, ...libs)) };
  },
  root: async () => ({ imports: mainModules(await import('nest-cloud-kubernetes')) }),
  'with-balancer': async () => {
    const suite = await import('nest-cloud-kubernetes');
    return { imports: [...mainModules(suite), suite.LoadBalancerModule.forRoot()] };
  },
};

function mainModules({ ProfileModule, ConfigMapModule, DiscoveryModule, HealthModule }: typeof Suite): DynamicModule[] {
  return [
    ProfileModule.forRoot(),
    ConfigMapModule.forRoot({ name: 'orders' }),
    DiscoveryModule.forRoot(),
    HealthModule.forRoot(),
  ];
}

/** node:http, the checks and JSON.stringify, with nothing else. */
function answerBarely(server: Server, checks: HealthIndicatorFunction[]): void {
  server.removeAllListeners('request').on('request', (_request, response: ServerResponse) => {
    const results = checks.map(async (check) => (typeof check === 'function' ? check() : check));
    void Promise.all(results).then((details) => response.end(JSON.stringify(details)));
  });
}

class AppModule {}
Module(await variants[process.argv[2] as Variant]())(AppModule);
const app = await NestFactory.create(AppModule, { logger: ['error'] });
if (process.argv[2] === 'drained-routes') (await import('nest-cloud-kubernetes/shutdown')).enableGracefulShutdown(app);
await app.listen(0, '127.0.0.1');
if (process.argv[2] === 'floor')
  answerBarely(app.getHttpServer(), Object.values(checksOf(app.get(MemoryHealthIndicator))));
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
