import { Module } from '@nestjs/common';
import { APP_FILTER } from '@nestjs/core';
import {
  ConfigMapModule,
  DiscoveryModule,
  HealthModule,
  LoadBalancerModule,
  ProfileModule,
  ServiceClientModule,
  UpstreamErrorFilter,
} from 'nest-cloud-kubernetes';
import { EurekaModule } from 'nest-cloud-kubernetes/eureka';
import { DiscoveryController } from './discovery.controller.js';
import { MessageController } from './message.controller.js';
import { ProviderClient } from './provider.client.js';

@Module({
  imports: [
    ProfileModule.forRoot(),
    ConfigMapModule.forRoot(),
    DiscoveryModule.forRoot(),
    LoadBalancerModule.forRoot(),
    ServiceClientModule.register([ProviderClient]),
    HealthModule.forRoot(),
    EurekaModule.forRoot(),
  ],
  controllers: [DiscoveryController, MessageController],
  providers: [{ provide: APP_FILTER, useClass: UpstreamErrorFilter }],
})
export class AppModule {}
