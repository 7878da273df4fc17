import { Inject, Module, type OnApplicationBootstrap, type OnModuleDestroy, type Type } from '@nestjs/common';
import { HttpAdapterHost, MetadataScanner, ModulesContainer } from '@nestjs/core';
import { EMPTY, type Observable } from 'rxjs';
import { Availability } from 'nest-cloud-kubernetes/core/internal';
import { type HttpListener, Startup, type Transport } from './startup.js';

/** Where `@Get()` and its kin leave their verb. */
const METHOD_METADATA = 'method';

/** The app's microservice transports, present and future. Early releases of Nest 11 do not list them. */
export function transportsOf<T extends Transport>(modules: ModulesContainer): Observable<T> {
  return modules.getRpcTargetRegistry?.<T>() ?? EMPTY;
}

/** Nest starts modules by falling distance from the root, and has no hook for "all have started". */
export function startLastAndStopFirst(type: Type, modules: ModulesContainer): void {
  for (const module of modules.values()) if (module.metatype === type) module.distance = -1;
}

/** Moves `Availability` through its phases. Its hooks are the last as the app starts, and the first as it closes. */
@Module({})
export class LifecycleModule implements OnApplicationBootstrap, OnModuleDestroy {
  constructor(
    @Inject(Startup) private readonly startup: Startup,
    @Inject(Availability) private readonly availability: Availability,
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
  }

  #hasRoutes(): boolean {
    const scanner = new MetadataScanner();
    return [...this.modules.values()]
      .flatMap((module) => [...module.controllers.values()])
      .filter(({ metatype }) => !this.startup.ownControllers.has(metatype))
      .some(({ metatype }) => {
        const methods = metatype?.prototype as Record<string, object>;
        return scanner.getAllMethodNames(methods).some((name) => Reflect.hasMetadata(METHOD_METADATA, methods[name]!));
      });
  }
}
