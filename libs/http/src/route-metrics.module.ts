import { Inject, Module } from '@nestjs/common';
import { Contributions } from 'nest-cloud-kubernetes/core/internal';
import { CoreModule } from 'nest-cloud-kubernetes/runtime/internal';
import { RouteMetrics } from './route-metrics.js';

/** Built once for an app, however often it calls `ServiceClientModule.register`. */
@Module({ imports: [CoreModule], providers: [RouteMetrics], exports: [RouteMetrics] })
export class RouteMetricsModule {
  constructor(@Inject(Contributions) contributions: Contributions, @Inject(RouteMetrics) metrics: RouteMetrics) {
    contributions.metrics.push(() => metrics.read());
  }
}
