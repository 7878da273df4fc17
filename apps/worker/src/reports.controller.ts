import { InjectQueue } from '@nestjs/bullmq';
import { Controller, HttpCode, HttpStatus, Param, Post } from '@nestjs/common';
import type { Queue } from 'bullmq';
import { REPORTS } from './reports.processor.js';

@Controller('reports')
export class ReportsController {
  constructor(@InjectQueue(REPORTS) private readonly queue: Queue) {}

  @Post(':title')
  @HttpCode(HttpStatus.ACCEPTED)
  async order(@Param('title') title: string): Promise<{ job?: string }> {
    const job = await this.queue.add('write', { title }, { removeOnComplete: true });
    return { job: job.id };
  }
}
