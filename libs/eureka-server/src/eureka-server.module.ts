import type { Server } from 'node:http';
import { Inject, Logger, Module, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { Contributions, DiscoveryClient, NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import { configurableModule, forEachHttpServer } from 'nest-cloud-kubernetes/runtime/internal';
import { Environment, SharedEnvironmentModule } from 'nest-cloud-kubernetes/environment/internal';
import { eurekaClientSettings } from 'nest-cloud-kubernetes/eureka/internal';
import { EurekaNode } from './eureka-node.js';
import { FrontDoor } from './http/front-door.js';
import { liveAccess } from './http/live-access.js';
import { serverHealth, serverMetrics } from './reports.js';
import { eurekaDashboardSettings, type EurekaServerOptions, eurekaServerSettings } from './settings.js';

const OPTIONS = Symbol('EurekaServerOptions');

function createNode(
  { client, dashboard, ...server }: EurekaServerOptions,
  environment: Environment,
  discovery: DiscoveryClient,
  contributions: Contributions,
): EurekaNode {
  const log = new Logger('EurekaServer');
  const settings = environment.bind(eurekaServerSettings, server);
  const node = new EurekaNode({
    settings: settings.value,
    client: environment.bind(eurekaClientSettings, client).value,
    dashboard: environment.bind(eurekaDashboardSettings, dashboard).value,
    access: liveAccess(settings, environment, log),
    discovery,
    log,
  });
  contributions.health.set('eurekaServer', () => serverHealth(node));
  contributions.metrics.push(() => serverMetrics(node));
  return node;
}

/** Makes the app a Eureka registry, under `/eureka/` on its own HTTP server. */
@Module({
  imports: [SharedEnvironmentModule],
  providers: [
    { provide: EurekaNode, inject: [OPTIONS, Environment, DiscoveryClient, Contributions], useFactory: createNode },
  ],
})
export class EurekaServerModule
  extends configurableModule<EurekaServerOptions>(OPTIONS)
  implements OnModuleInit, OnApplicationShutdown
{
  constructor(
    @Inject(EurekaNode) private readonly node: EurekaNode,
    @Inject(HttpAdapterHost) private readonly host: HttpAdapterHost,
  ) {
    super();
  }

  onModuleInit(): void {
    const server = this.host.httpAdapter?.getHttpServer() as Server | undefined;
    if (!server) {
      const message = 'EurekaServerModule needs an HTTP server: create the app with NestFactory.create().';
      throw new NestCloudError('EUREKA_NO_HTTP_SERVER', message);
    }
    const door = new FrontDoor(this.node);
    forEachHttpServer(this.host, (each) => door.attachTo(each));
    server.once('listening', () => this.node.start());
  }

  onApplicationShutdown(): Promise<void> {
    return this.node.close();
  }
}
