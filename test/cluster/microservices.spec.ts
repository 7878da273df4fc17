import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { type ClientProxy, ClientGrpcProxy } from '@nestjs/microservices';
import { DiscoveryModule, KubernetesModule, LoadBalancerModule } from 'nest-cloud-kubernetes';
import { GrpcResolver, GrpcResolverModule, TcpClientsModule } from 'nest-cloud-kubernetes/microservices';
import { lastValueFrom, map, type Observable } from 'rxjs';
import { afterTest, boot } from '../support/app.js';
import { eventually } from '../support/eventually.js';
import { deployFixture, describePods, useNamespace } from './support/harness.js';

const MAX_CALLS = 10_000;

/** Four callers, each of which calls again as soon as it has an answer. */
function startLoad(call: () => Observable<string>) {
  const load = { pods: new Set<string>(), failures: [] as string[] };
  let left = MAX_CALLS;
  const caller = async () => {
    while (left-- > 0) {
      await lastValueFrom(call()).then(
        (pod) => load.pods.add(pod),
        (error: unknown) => delay(50, load.failures.push(String(error))),
      );
    }
  };
  const callers = Promise.all([caller(), caller(), caller(), caller()]);
  const stop = () => ((left = 0), callers);
  afterTest(stop);
  return { ...load, stop };
}

describePods('TCP and gRPC clients', () => {
  const namespace = useNamespace();
  const deploy = async (VERSION: string) => {
    const fixture = { name: 'rpc-server', replicas: 2, readinessPath: '/health/readiness', env: { VERSION } };
    return (await deployFixture(namespace, fixture)).map(({ name }) => name);
  };

  test('reach every pod through a rollout, and lose no call', async () => {
    const ports = Object.entries({ metrics: 9090, tcp: 3000, grpc: 50051 }).map(([name, port]) => ({ name, port }));
    const spec = { selector: { app: 'rpc-server' }, ports };
    await namespace.apply({ apiVersion: 'v1', kind: 'Service', metadata: { name: 'who' }, spec });
    const old = await deploy('1');
    const { app } = await boot({
      imports: [
        KubernetesModule.forRoot((await namespace.admin()).options),
        DiscoveryModule.forRoot(),
        LoadBalancerModule.forRoot(),
        TcpClientsModule.register(['who']),
        GrpcResolverModule.forRoot(),
      ],
    });
    const url = app.get(GrpcResolver).target('who');
    const grpc = new ClientGrpcProxy({
      url,
      package: 'test',
      protoPath: `${import.meta.dirname}/../../libs/microservices/test/who.proto`,
    });
    afterTest(() => grpc.close());
    const who = grpc.getService<{ ask(request: object): Observable<{ text: string }> }>('Who');
    const loads = [
      startLoad(() => app.get<ClientProxy>('who').send('ask', {})),
      startLoad(() => who.ask({}).pipe(map(({ text }) => text))),
    ];
    const haveReached = (pods: string[]) =>
      eventually(() => loads.forEach((load) => expect(load.pods).toEqual(new Set(pods))), 60_000);

    await haveReached(old);
    await haveReached([...old, ...(await deploy('2'))]);
    await eventually(async () => expect(await namespace.pods('app=rpc-server')).toHaveLength(2), 120_000);
    await Promise.all(loads.map(({ stop }) => stop()));
    expect(loads.map(({ failures }) => failures)).toEqual([[], []]);
  });
});
