import { BadRequestException, Controller, Get, Query } from '@nestjs/common';
import { DiscoveryClient, type ServiceInstance } from 'nest-cloud-kubernetes';

@Controller()
export class DiscoveryController {
  constructor(private readonly discovery: DiscoveryClient) {}

  @Get('service')
  services(): Promise<readonly string[]> {
    return this.discovery.getServices();
  }

  @Get('instance')
  instances(@Query('name') name: unknown): Promise<readonly ServiceInstance[]> {
    if (typeof name !== 'string') throw new BadRequestException('Name one service, as in /instance?name=provider');
    return this.discovery.getInstances(name);
  }
}
