import { Module } from '@nestjs/common';
import { ConfigMapModule, HealthModule, ProfileModule } from 'nest-cloud-kubernetes';
import { Greeting } from './greeting.js';
import { MessageController } from './message.controller.js';

@Module({
  imports: [ProfileModule.forRoot(), ConfigMapModule.forRoot({ schemas: [Greeting] }), HealthModule.forRoot()],
  controllers: [MessageController],
})
export class AppModule {}
