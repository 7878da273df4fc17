import { Controller, Get, Param } from '@nestjs/common';
import { ProviderClient, type Receipt } from './provider.client.js';

@Controller('message')
export class MessageController {
  constructor(private readonly provider: ProviderClient) {}

  @Get('send/:content')
  send(@Param('content') content: string): Promise<Receipt> {
    return this.provider.send({ params: { content } });
  }
}
