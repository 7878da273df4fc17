import { Inject, Logger, Module, type OnApplicationShutdown } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import {
  Contributions,
  DiscoveryClient,
  DiscoverySources,
  loadNodesFetch,
  withoutRepeats,
} from 'nest-cloud-kubernetes/core/internal';
import { Environment, SharedEnvironmentModule } from 'nest-cloud-kubernetes/environment/internal';
import { configurableModule, forEachHttpServer } from 'nest-cloud-kubernetes/runtime/internal';
import { Balancer } from './balancing/balancer.js';
import { metricsOf, trafficOf } from './balancing/reports.js';
import { HttpCalls } from './calls/contract.js';
import { IncomingHeaders } from './context/incoming-headers.js';
import { LoadBalancer } from './load-balancer.js';
import { type LoadBalancerOptions, loadBalancerSettings } from './settings.js';

const OPTIONS = Symbol('LoadBalancerOptions');

// undici is imported only here, at boot, so that an app that imports the package's root for other modules never loads it.
@Module({
  imports: [SharedEnvironmentModule],
  providers: [
    {
      provide: Balancer,
      inject: [DiscoveryClient, DiscoverySources, Environment, OPTIONS],
      useFactory: (
        discovery: DiscoveryClient,
        sources: DiscoverySources,
        environment: Environment,
        options: LoadBalancerOptions,
      ) => {
        sources.require('LoadBalancerModule');
        const settings = environment.bind(loadBalancerSettings, options);
        return new Balancer(discovery, settings, withoutRepeats(new Logger('LoadBalancer')));
      },
    },
    {
      provide: IncomingHeaders,
      inject: [Balancer],
      useFactory: ({ settings }: Balancer) => new IncomingHeaders(settings),
    },
    {
      provide: HttpCalls,
      inject: [Balancer, IncomingHeaders],
      useFactory: async (balancer: Balancer, incoming: IncomingHeaders) => {
        loadNodesFetch();
        const { UndiciCalls } = await import('./calls/undici-calls.js');
        return new UndiciCalls(balancer, incoming);
      },
    },
    {
      provide: LoadBalancer,
      inject: [Balancer, HttpCalls],
      useFactory: async (balancer: Balancer, calls: HttpCalls) => {
        const { UndiciLoadBalancer } = await import('./adapters/undici-load-balancer.js');
        return new UndiciLoadBalancer(balancer, calls);
      },
    },
  ],
  exports: [Balancer, HttpCalls, LoadBalancer],
})
export class LoadBalancerModule
  extends configurableModule<LoadBalancerOptions>(OPTIONS)
  implements OnApplicationShutdown
{
  constructor(
    @Inject(HttpCalls) private readonly calls: HttpCalls,
    @Inject(IncomingHeaders) private readonly incoming: IncomingHeaders,
    @Inject(HttpAdapterHost) private readonly host: HttpAdapterHost,
    @Inject(Balancer) balancer: Balancer,
    @Inject(Contributions) contributions: Contributions,
  ) {
    super();
    contributions.traffic.push(() => trafficOf(balancer.services()));
    contributions.metrics.push(() => metricsOf(balancer.services()));
  }

  /** Nest calls this in an HTTP app only. */
  configure(): void {
    forEachHttpServer(this.host, (server) => this.incoming.follow(server));
  }

  // The last of Nest's hooks, so that calls work in all the others.
  onApplicationShutdown(): Promise<void> {
    this.incoming.close();
    return this.calls.close();
  }
}
