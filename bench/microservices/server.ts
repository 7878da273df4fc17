import type { Server } from 'node:net';
import { Controller } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { MessagePattern, Transport } from '@nestjs/microservices';
import { freePort } from '../../test/support/free-port.js';

// Three Nest microservices in a process of their own, so that their CPU time is not the client's.
@Controller()
class EchoController {
  @MessagePattern('echo')
  echo(data: unknown): unknown {
    return data;
  }
}
class EchoModule {}

const addresses = [];
for (let pod = 0; pod < 3; pod++) {
  const options = { host: '127.0.0.1', port: await freePort() };
  const app = await NestFactory.createMicroservice(
    { module: EchoModule, controllers: [EchoController] },
    { transport: Transport.TCP, options, logger: false },
  );
  await app.listen();
  addresses.push(app.unwrap<Server>().address());
}
process.send?.(addresses);
process.on('disconnect', () => process.exit());
