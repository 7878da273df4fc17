import { Module } from '@nestjs/common';
import { DiscoveryModule, HealthModule, ProfileModule } from 'nest-cloud-kubernetes';
import { EurekaServerModule } from 'nest-cloud-kubernetes/eureka-server';

@Module({
  // DiscoveryModule is for the bridge, which eureka.server.bridge.enabled switches on.
  imports: [ProfileModule.forRoot(), DiscoveryModule.forRoot(), HealthModule.forRoot(), EurekaServerModule.forRoot()],
})
export class AppModule {}
