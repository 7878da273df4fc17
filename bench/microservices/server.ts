import { promisify } from 'node:util';
import { type handleUnaryCall, Server, ServerCredentials } from '@grpc/grpc-js';
import { Controller } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { MessagePattern, Transport } from '@nestjs/microservices';
import { freePort } from '../../test/support/free-port.js';
import { ECHO } from './grpc.js';

// Three pods of each kind in a process of their own, so that their CPU time is not the client's.
@Controller()
class EchoController {
  @MessagePattern('echo')
  echo(data: unknown): unknown {
    return data;
  }
}
class EchoModule {}

async function serveTcp(): Promise<number> {
  const options = { host: '127.0.0.1', port: await freePort() };
  const app = await NestFactory.createMicroservice(
    { module: EchoModule, controllers: [EchoController] },
    { transport: Transport.TCP, options, logger: false },
  );
  await app.listen();
  return options.port;
}

function serveGrpc(): Promise<number> {
  const server = new Server();
  const echo: handleUnaryCall<Buffer, Buffer> = ({ request }, answer) => answer(null, request);
  server.addService({ echo: ECHO }, { echo });
  return promisify(server.bindAsync.bind(server))('127.0.0.1:0', ServerCredentials.createInsecure());
}

const ports = { tcp: [] as number[], grpc: [] as number[] };
for (let pod = 0; pod < 3; pod++) {
  ports.tcp.push(await serveTcp());
  ports.grpc.push(await serveGrpc());
}
process.send?.(ports);
process.on('disconnect', () => process.exit());
