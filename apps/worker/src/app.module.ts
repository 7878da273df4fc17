import { BullModule } from '@nestjs/bullmq';
import { Module } from '@nestjs/common';
import { ScheduleModule } from '@nestjs/schedule';
import { Environment, HealthModule, ProfileModule } from 'nest-cloud-kubernetes';
import { z } from 'zod';
import { Archive } from './archive.js';
import { ReportsController } from './reports.controller.js';
import { ReportsGateway } from './reports.gateway.js';
import { REPORTS, ReportsProcessor } from './reports.processor.js';

const Redis = z.object({ host: z.string(), port: z.number().default(6379) });

@Module({
  imports: [
    ProfileModule.forRoot(),
    HealthModule.forRoot(),
    ScheduleModule.forRoot(),
    BullModule.forRootAsync({
      inject: [Environment],
      useFactory: (environment: Environment) => ({ connection: { ...environment.get('queue', Redis) } }),
    }),
    BullModule.registerQueue({ name: REPORTS }),
  ],
  controllers: [ReportsController],
  providers: [Archive, ReportsGateway, ReportsProcessor],
})
export class AppModule {}
