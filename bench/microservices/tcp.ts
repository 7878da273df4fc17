import { type ClientProxy, ClientTCP } from '@nestjs/microservices';
import { DiscoveryModule, LoadBalancerModule } from 'nest-cloud-kubernetes';
import { TcpClientsModule } from 'nest-cloud-kubernetes/microservices';
import { lastValueFrom } from 'rxjs';
import { applicationOf } from '../application.js';
import { compareCalls } from './compare.js';

const PAYLOAD = { id: 42, name: 'widget', tags: ['a', 'b'] };

/** What balancing, timeouts and statistics add to a `send`. Nest's clients take the same pods in turn. */
export async function measureTcp(ports: readonly number[]): Promise<void> {
  const app = await applicationOf(
    DiscoveryModule.forRoot({ instances: { echo: ports.map((port) => `127.0.0.1:${port}`) } }),
    LoadBalancerModule.forRoot(),
    TcpClientsModule.register(['echo']),
  );
  const balanced = app.get<ClientProxy>('echo');
  const plain = ports.map((port) => new ClientTCP({ host: '127.0.0.1', port }));
  await compareCalls({
    name: 'a TCP send',
    ours: () => lastValueFrom(balanced.send('echo', PAYLOAD)),
    peer: "Nest's ClientTCP",
    theirs: (nth) => lastValueFrom(plain[nth % plain.length]!.send('echo', PAYLOAD)),
    calls: 32_000,
  });
  for (const client of plain) client.close();
  await app.close();
}
