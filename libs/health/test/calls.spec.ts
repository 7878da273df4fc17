import { expect, test } from '@jest/globals';
import { Controller, Get, Inject } from '@nestjs/common';
import { DiscoveryModule } from 'nest-cloud-kubernetes/discovery';
import { enableGracefulShutdown } from 'nest-cloud-kubernetes/health';
import { KubernetesModule } from 'nest-cloud-kubernetes/kubernetes';
import { LoadBalancer, LoadBalancerModule } from 'nest-cloud-kubernetes/loadbalancer';
import { EmbeddedApiServer } from 'nest-cloud-kubernetes/testing';
import { afterTest } from '../../../test/support/app.js';
import { eventually } from '../../../test/support/eventually.js';
import { clientOf, exposing, gate, OWN_PORT, startWebApp } from '../../../test/support/web-app.js';

/** The modules of a caller, in a cluster where each of these services has one pod that says hello. */
async function callerOf(...services: string[]) {
  const api = await EmbeddedApiServer.start();
  afterTest(() => api.close());
  const { port } = await startWebApp({ health: false });
  for (const service of services) api.addInstance(service, { port, podName: `${service}-pod` });
  return [KubernetesModule.forRoot(api.options), DiscoveryModule.forRoot(), LoadBalancerModule.forRoot()];
}

test('discovery and calls work through the drain and in onModuleDestroy, even to a service not called before', async () => {
  const [arrived, released] = [gate(), gate()];
  let farewell: string | undefined;
  @Controller()
  class Relay {
    constructor(@Inject(LoadBalancer) private readonly balancer: LoadBalancer) {}

    @Get('relay')
    async relay() {
      arrived.open();
      await released.opened;
      return (await this.balancer.fetch('http://catalog/hello')).text();
    }

    async onModuleDestroy() {
      farewell ??= await (await this.balancer.fetch('http://audit/hello')).text();
    }
  }
  const imports = await callerOf('catalog', 'audit');
  const { app, port, web } = await startWebApp({ imports, controllers: [Relay], prepare: enableGracefulShutdown });
  const running = web('/relay');
  await arrived.opened;
  const done = enableGracefulShutdown(app).shutDown();
  const late = clientOf(port);
  await eventually(() => expect(late('/health/liveness')).rejects.toMatchObject({ code: 'ECONNREFUSED' }));
  released.open();
  await done;
  expect([(await running).text, farewell]).toEqual(['hello', 'hello']);
});

test("the balancer's calls show in services and metrics, with no pod, path or made-up name as a label", async () => {
  const { app, management } = await startWebApp({
    imports: await callerOf('catalog'),
    health: { ...OWN_PORT, ...exposing('*') },
  });
  const balancer = app.get(LoadBalancer);
  for (let i = 0; i < 3; i++) await (await balancer.fetch('http://catalog/hello')).text();
  await expect(balancer.fetch('http://made-up/hello')).rejects.toThrow();

  expect((await management('/services')).body.services).toMatchObject([
    {
      serviceId: 'catalog',
      instances: [{ podName: 'catalog-pod', attempts: 3, failures: 0, latencyMs: expect.any(Number) }],
    },
  ]);
  const { text } = await management('/metrics');
  expect(text).toMatch(/_seconds_count\{service="catalog".*\} 3/);
  expect(text).not.toMatch(/made-up|catalog-pod|hello/);
});
