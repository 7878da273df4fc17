import { setTimeout as delay } from 'node:timers/promises';
import { Processor, WorkerHost } from '@nestjs/bullmq';
import type { Job } from 'bullmq';
import { Archive } from './archive.js';
import { ReportsGateway } from './reports.gateway.js';

export const REPORTS = 'reports';
/** Longer than the 5 s for which a pod serves on after SIGTERM. */
const WRITING_MS = 8000;

@Processor(REPORTS)
export class ReportsProcessor extends WorkerHost {
  constructor(
    private readonly archive: Archive,
    private readonly gateway: ReportsGateway,
  ) {
    super();
  }

  async process({ data }: Job<{ title: string }>): Promise<void> {
    this.gateway.announce('started', data.title);
    await delay(WRITING_MS);
    this.archive.store(data.title);
    this.gateway.announce('stored', data.title);
  }
}
