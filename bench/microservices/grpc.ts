import { Client, credentials, type MethodDefinition } from '@grpc/grpc-js';
import { DiscoveryModule } from 'nest-cloud-kubernetes';
import { GrpcResolver, GrpcResolverModule } from 'nest-cloud-kubernetes/microservices';
import { applicationOf } from '../application.js';
import { compareCalls } from './compare.js';

const asItIs = (bytes: Buffer): Buffer => bytes;
const PAYLOAD = Buffer.alloc(64);
const ROUND_ROBIN = { 'grpc.service_config': JSON.stringify({ loadBalancingConfig: [{ round_robin: {} }] }) };

export const ECHO: MethodDefinition<Buffer, Buffer> = {
  path: '/bench.Echo/Echo',
  requestStream: false,
  responseStream: false,
  requestSerialize: asItIs,
  requestDeserialize: asItIs,
  responseSerialize: asItIs,
  responseDeserialize: asItIs,
};

/** A channel on our resolver, beside one that is given the same pods as a fixed list. */
export async function measureGrpc(ports: readonly number[]): Promise<void> {
  const addresses = ports.map((port) => `127.0.0.1:${port}`);
  const app = await applicationOf(
    DiscoveryModule.forRoot({ instances: { echo: addresses } }),
    GrpcResolverModule.forRoot(),
  );
  const resolved = new Client(app.get(GrpcResolver).target('echo'), credentials.createInsecure());
  const fixed = new Client(`ipv4:${addresses.join()}`, credentials.createInsecure(), ROUND_ROBIN);
  await compareCalls({
    name: 'a gRPC call',
    ours: () => echo(resolved),
    peer: 'fixed addresses',
    theirs: () => echo(fixed),
    calls: 3000,
  });
  for (const client of [resolved, fixed]) client.close();
  await app.close();
}

function echo(client: Client): Promise<unknown> {
  return new Promise((resolve, reject) =>
    client.makeUnaryRequest(ECHO.path, asItIs, asItIs, PAYLOAD, (error, answer) =>
      error ? reject(error) : resolve(answer),
    ),
  );
}
