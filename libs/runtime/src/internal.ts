// For the package's other libs. Nothing here is public.
export { type AsyncOptions, configurableModule } from './configurable.module.js';
export { CoreModule } from './core.module.js';
export { CompositeDiscoveryClient } from './discovery/composite-discovery-client.js';
export { startLastAndStopFirst, transportsOf } from './lifecycle/lifecycle.module.js';
export { Startup, type Transport } from './lifecycle/startup.js';
export { type App, type AppRoutes, appRoutes } from './nest/app-routes.js';
export { grpcServerOf } from './nest/grpc-server.js';
export { forEachHttpServer } from './nest/http-servers.js';
export { gateOf } from './request-gate.js';
