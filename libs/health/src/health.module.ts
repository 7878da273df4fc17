import {
  type DynamicModule,
  Inject,
  Logger,
  Module,
  type NestModule,
  type OnApplicationBootstrap,
  type OnApplicationShutdown,
  type OnModuleInit,
  type Type,
} from '@nestjs/common';
import { ApplicationConfig, HttpAdapterHost } from '@nestjs/core';
import { TerminusModule } from '@nestjs/terminus';
import {
  type AsyncOptions,
  configurableModule,
  ensureExclusionList,
  forEachHttpServer,
  RouteTable,
  Startup,
} from 'nest-cloud-kubernetes/runtime/internal';
import { ClusterModule } from 'nest-cloud-kubernetes/kubernetes/internal';
import { HealthIndicators } from './checks/health-indicators.js';
import { HealthRegistry } from './checks/health-registry.js';
import type { HealthOptions } from './health-options.js';
import { healthProviders, OPTIONS } from './providers.js';
import {
  createController,
  interceptProbes,
  ManagementServer,
  mountRoutes,
  Router,
  Subject,
} from 'nest-cloud-kubernetes/management/internal';

const CONTROLLER = Symbol('ManagementController');

/** The probes and the management endpoints. It also makes terminus's indicators injectable everywhere. */
@Module({
  imports: [ClusterModule, TerminusModule],
  providers: healthProviders,
  exports: [HealthIndicators, ManagementServer, TerminusModule],
})
export class HealthModule
  extends configurableModule<HealthOptions>(OPTIONS)
  implements NestModule, OnModuleInit, OnApplicationBootstrap, OnApplicationShutdown
{
  static override forRoot(options?: HealthOptions): DynamicModule {
    return withController(super.forRoot(options));
  }

  static override forRootAsync(options: AsyncOptions<HealthOptions>): DynamicModule {
    return withController(super.forRootAsync(options));
  }

  constructor(
    @Inject(Subject) private readonly subject: Subject,
    @Inject(HealthRegistry) private readonly registry: HealthRegistry,
    @Inject(Router) private readonly router: Router,
    @Inject(ManagementServer) private readonly server: ManagementServer,
    @Inject(CONTROLLER) private readonly controller: { type: Type },
    @Inject(Startup) private readonly startup: Startup,
    @Inject(HttpAdapterHost) private readonly host: HttpAdapterHost,
    @Inject(ApplicationConfig) private readonly config: ApplicationConfig,
    @Inject(RouteTable) private readonly table: RouteTable,
  ) {
    super();
    ensureExclusionList(config);
    subject.contributions.management = () => server.address;
  }

  /** Nest calls this in an HTTP app only, after `setGlobalPrefix` and before it reads the routes. */
  configure(): void {
    this.startup.ownControllers.add(this.controller.type);
    mountRoutes(this.controller.type, this.router, this.table, this.config, new Logger('Management'));
    forEachHttpServer(this.host, (server) => interceptProbes(server, this.router));
  }

  /** Early, so that liveness answers while slower modules start. */
  async onModuleInit(): Promise<void> {
    // Starts the background read, so that the first answer is whole.
    this.subject.podDetails();
    await this.server.listen();
  }

  onApplicationBootstrap(): void {
    this.registry.complete(this.subject.contributions.health);
  }

  /** The last of Nest's hooks, so that liveness holds to the end. */
  onApplicationShutdown(): Promise<void> {
    return this.server.close();
  }
}

function withController(definition: DynamicModule): DynamicModule {
  const type = createController();
  const providers = [...(definition.providers ?? []), { provide: CONTROLLER, useValue: { type } }];
  return { ...definition, controllers: [type], providers };
}
