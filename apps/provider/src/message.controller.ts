import { Controller, Get, Param } from '@nestjs/common';
import { InjectConfig, type LiveConfig, Pod } from 'nest-cloud-kubernetes';
import { Greeting } from './greeting.js';

export interface Receipt {
  readonly message: string;
  readonly greeting: string;
  /** Who answered. */
  readonly pod: string;
}

@Controller('message')
export class MessageController {
  constructor(
    @InjectConfig(Greeting) private readonly greeting: LiveConfig<typeof Greeting>,
    private readonly pod: Pod,
  ) {}

  @Get('send/:content')
  send(@Param('content') content: string): Receipt {
    return {
      message: `send message complete, ${content}`,
      greeting: this.greeting.value.text,
      pod: this.pod.details.podName ?? `process-${process.pid}`,
    };
  }
}
