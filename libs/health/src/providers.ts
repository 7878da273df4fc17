import { Logger, type Provider } from '@nestjs/common';
import { ApplicationConfig, ModulesContainer } from '@nestjs/core';
import { Availability, Contributions, DiscoveryClient, withoutRepeats } from 'nest-cloud-kubernetes/core/internal';
import { RouteTable, Startup } from 'nest-cloud-kubernetes/runtime/internal';
import { LayeredEnvironment } from 'nest-cloud-kubernetes/environment/internal';
import { Cluster, Pod } from 'nest-cloud-kubernetes/kubernetes/internal';
import { addBuiltInIndicators } from './checks/built-in.js';
import { HealthIndicators } from './checks/health-indicators.js';
import { HealthRegistry } from './checks/health-registry.js';
import { HealthEndpoint } from './endpoint/health.js';
import { serveGrpcHealth } from './grpc/serve-grpc-health.js';
import { type HealthOptions, settingsIn } from './health-options.js';
import {
  createRouter,
  Layout,
  ManagementServer,
  managementSettings,
  Router,
  Subject,
} from 'nest-cloud-kubernetes/management/internal';

export const OPTIONS = Symbol('HealthOptions');

const subjectProvider: Provider = {
  provide: Subject,
  inject: [OPTIONS, Availability, Contributions, LayeredEnvironment, DiscoveryClient, Cluster, Pod],
  useFactory: (
    options: HealthOptions,
    availability: Availability,
    contributions: Contributions,
    environment: LayeredEnvironment,
    discovery: DiscoveryClient,
    cluster: Cluster,
    pod: Pod,
  ) => {
    const settings = environment.bind(managementSettings, settingsIn(options)).value;
    return new Subject(settings, availability, contributions, environment, discovery, cluster, pod);
  },
};

const registryProvider: Provider = {
  provide: HealthRegistry,
  inject: [OPTIONS, Subject, Startup],
  useFactory: async ({ indicators = {} }: HealthOptions, subject: Subject, startup: Startup) => {
    const log = new Logger('Health');
    const settings = subject.settings.endpoint.health;
    const registry = new HealthRegistry(settings, subject.availability, log, (text) =>
      subject.environment.redact(text),
    );
    addBuiltInIndicators(registry, subject, Object.keys(indicators));
    for (const [name, check] of Object.entries(indicators)) registry.add(name, check);
    if (settings.grpc.enabled) await serveGrpcHealth(startup, registry, subject.availability, log);
    return registry;
  },
};

export const healthProviders: Provider[] = [
  subjectProvider,
  registryProvider,
  { provide: HealthIndicators, useExisting: HealthRegistry },
  {
    provide: Router,
    inject: [Subject, HealthRegistry],
    useFactory: (subject: Subject, registry: HealthRegistry) => {
      const layout = new Layout(subject.settings, subject.environment.get('server.port'));
      const health = new HealthEndpoint(registry, subject.settings.endpoint.health, layout);
      return createRouter(subject, layout, health, withoutRepeats(new Logger('Management')));
    },
  },
  {
    provide: RouteTable,
    inject: [ApplicationConfig, ModulesContainer],
    useFactory: (config: ApplicationConfig, modules: ModulesContainer) => RouteTable.load(config, modules),
  },
  {
    provide: ManagementServer,
    inject: [Subject, Router],
    useFactory: ({ settings }: Subject, router: Router) =>
      new ManagementServer(settings.server, router, new Logger('Management')),
  },
];
