import { Module } from '@nestjs/common';
import { ConfigMapModule, HealthModule, ProfileModule } from 'nest-cloud-kubernetes';
import { EurekaModule } from 'nest-cloud-kubernetes/eureka';
import { Greeting } from './greeting.js';
import { MessageController } from './message.controller.js';

@Module({
  imports: [
    ProfileModule.forRoot(),
    ConfigMapModule.forRoot({ schemas: [Greeting] }),
    HealthModule.forRoot(),
    EurekaModule.forRoot(),
  ],
  controllers: [MessageController],
})
export class AppModule {}
