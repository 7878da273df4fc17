import { Module } from '@nestjs/common';
import { ConfigMapModule, DiscoveryModule, LoadBalancerModule, ServiceClientModule } from 'nest-cloud-kubernetes';
import { ProviderClient } from '../../consumer/src/provider.client.js';
import { Batch, BatchConfig } from './batch.js';

@Module({
  imports: [
    ConfigMapModule.forRoot({ schemas: [BatchConfig] }),
    DiscoveryModule.forRoot(),
    LoadBalancerModule.forRoot(),
    ServiceClientModule.register([ProviderClient]),
  ],
  providers: [Batch],
})
export class AppModule {}
