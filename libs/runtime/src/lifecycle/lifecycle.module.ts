import { Inject, Module, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { METHOD_METADATA } from '@nestjs/common/constants.js';
import { DiscoveryService, HttpAdapterHost, MetadataScanner, ModulesContainer } from '@nestjs/core';
import { Availability } from 'nest-cloud-kubernetes/core/internal';
import { startLastAndStopFirst } from '../nest/module-order.js';
import { ShutdownHandle } from './shutdown-handle.js';
import { type HttpListener, Startup, transportsOf } from './startup.js';

/** Moves `Availability` through its phases. Its hooks are the last as the app starts, and the first as it closes. */
@Module({})
export class LifecycleModule implements OnApplicationBootstrap, OnModuleDestroy {
  constructor(
    @Inject(Startup) private readonly startup: Startup,
    @Inject(Availability) private readonly availability: Availability,
    @Inject(ShutdownHandle) private readonly shutdown: ShutdownHandle,
    @Inject(HttpAdapterHost) private readonly host: HttpAdapterHost,
    @Inject(ModulesContainer) private readonly modules: ModulesContainer,
  ) {
    startLastAndStopFirst(LifecycleModule, modules);
    transportsOf(modules).subscribe((transport) => startup.awaitTransport(transport));
  }

  onApplicationBootstrap(): void {
    const server = this.host.httpAdapter?.getHttpServer() as HttpListener['server'] | undefined;
    this.startup.hooksHaveRun(server && { server, hasRoutes: this.#hasRoutes() });
  }

  onModuleDestroy(): void {
    this.startup.close();
    this.availability.enter('draining');
    this.shutdown.abort();
  }

  #hasRoutes(): boolean {
    const scanner = new MetadataScanner();
    return new DiscoveryService(this.modules)
      .getControllers()
      .filter(({ metatype }) => !this.startup.ownControllers.has(metatype))
      .some(({ metatype }) => {
        const methods = metatype?.prototype as Record<string, object>;
        return scanner.getAllMethodNames(methods).some((name) => Reflect.hasMetadata(METHOD_METADATA, methods[name]!));
      });
  }
}
