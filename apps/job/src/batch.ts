import { Injectable, Logger } from '@nestjs/common';
import { defineConfig, InjectConfig, type LiveConfig } from 'nest-cloud-kubernetes';
import { z } from 'zod';
import { ProviderClient } from '../../consumer/src/provider.client.js';

export const BatchConfig = defineConfig('job', z.object({ messages: z.array(z.string().min(1)) }));

@Injectable()
export class Batch {
  private readonly logger = new Logger(Batch.name);

  constructor(
    @InjectConfig(BatchConfig) private readonly config: LiveConfig<typeof BatchConfig>,
    private readonly provider: ProviderClient,
  ) {}

  async run(): Promise<void> {
    for (const content of this.config.value.messages) {
      const { pod, message } = await this.provider.send({ params: { content } });
      this.logger.log(`${pod}: ${message}`);
    }
  }
}
