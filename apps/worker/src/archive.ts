import { Injectable, Logger, type OnModuleDestroy } from '@nestjs/common';
import { Cron, CronExpression } from '@nestjs/schedule';

/** Stands for a database's pool: it fails once it has been destroyed, so it must outlive all work that uses it. */
@Injectable()
export class Archive implements OnModuleDestroy {
  private readonly logger = new Logger(Archive.name);
  private isOpen = true;
  private stored = 0;

  store(title: string): void {
    if (!this.isOpen) throw new Error('The archive is closed');
    this.stored++;
    this.logger.log(`Stored ${JSON.stringify(title)}`);
  }

  @Cron(CronExpression.EVERY_MINUTE)
  summarize(): void {
    this.logger.log(`${this.stored} reports so far`);
  }

  onModuleDestroy(): void {
    this.isOpen = false;
    this.logger.log('Closed');
  }
}
