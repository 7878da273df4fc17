import { Controller, Get, Param } from '@nestjs/common';
import { ApiOkResponse, ApiOperation, ApiProperty } from '@nestjs/swagger';
import { InjectConfig, type LiveConfig, Pod } from 'nest-cloud-kubernetes';
import { Greeting } from './greeting.js';

export class Receipt {
  @ApiProperty() readonly message!: string;
  @ApiProperty() readonly greeting!: string;
  @ApiProperty({ description: 'Who answered.' }) readonly pod!: string;
}

@Controller('message')
export class MessageController {
  constructor(
    @InjectConfig(Greeting) private readonly greeting: LiveConfig<typeof Greeting>,
    private readonly pod: Pod,
  ) {}

  @Get('send/:content')
  @ApiOperation({ operationId: 'send' })
  @ApiOkResponse({ type: Receipt })
  send(@Param('content') content: string): Receipt {
    return {
      message: `send message complete, ${content}`,
      greeting: this.greeting.value.text,
      pod: this.pod.details.podName ?? `process-${process.pid}`,
    };
  }
}
