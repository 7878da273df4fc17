import { expect, test } from '@jest/globals';
import {
  DiscoveryClient,
  DiscoveryModule,
  type HealthOptions,
  LoadBalancer,
  LoadBalancerModule,
} from 'nest-cloud-kubernetes';
import { EurekaModule } from 'nest-cloud-kubernetes/eureka';
import { GrpcResolverModule } from 'nest-cloud-kubernetes/microservices';
import { boot } from '../../../test/support/app.js';
import { startRegistry } from '../../../test/support/eureka.js';
import { eventually } from '../../../test/support/eventually.js';
import { clientOf, exposing, OWN_PORT, startWebApp } from '../../../test/support/web-app.js';

test.each([{}, { enabled: false }])(
  'an idle client (%j) is source enough to boot, and a call says why it fails',
  async (client) => {
    const imports = [EurekaModule.forRoot({ client }), LoadBalancerModule.forRoot(), GrpcResolverModule.forRoot()];
    const { app } = await boot({ imports });
    await expect(app.get(LoadBalancer).choose('catalog')).rejects.toMatchObject({
      code: 'NO_INSTANCES',
      reason: 'switched-off',
      message: expect.stringContaining('eureka.client.service-url.defaultZone'),
    });
  },
);

test("beside DiscoveryModule, an idle client changes none of discovery's answers", async () => {
  const discovery = DiscoveryModule.forRoot({ backends: ['variables'] });
  const { app } = await boot({ imports: [EurekaModule.forRoot(), discovery] });
  const { absence } = await app.get(DiscoveryClient).getState('catalog');
  expect([app.get(DiscoveryClient).backends, absence?.reason]).toEqual([['variables'], 'unknown-service']);
});

test('DiscoveryModule with no backend is source enough too', async () => {
  const { app } = await boot({ imports: [DiscoveryModule.forRoot({ backends: [] }), LoadBalancerModule.forRoot()] });
  await expect(app.get(LoadBalancer).choose('catalog')).rejects.toMatchObject({ reason: 'switched-off' });
});

const ACTUATOR = { endpoints: { web: { basePath: '/actuator' } } };

test.each<[string, HealthOptions, string]>([
  ['a base path', ACTUATOR, '/actuator/health'],
  ['a port that the system chooses', OWN_PORT, '/health'],
  ['both base paths', { ...ACTUATOR, server: { ...OWN_PORT.server, basePath: '/manage' } }, '/manage/actuator/health'],
  ['health not exposed', { ...OWN_PORT, ...exposing('info') }, '/health/readiness'],
  ['the endpoints switched off', { ...ACTUATOR, server: { port: -1 } }, '/actuator/health/readiness'],
])("with %s in HealthModule's options, the registered URLs answer", async (_name, health, path) => {
  const registry = await startRegistry();
  const client = { serviceUrl: { defaultZone: registry.url }, fetchRegistry: false };
  const imports = [EurekaModule.forRoot({ client, instance: { appname: 'orders' } })];
  const { port, managementPort = port } = await startWebApp({ health, imports });
  await eventually(async () =>
    expect(await registry.instances()).toMatchObject([
      {
        healthCheckUrl: `http://127.0.0.1:${managementPort}${path}`,
        metadata: { 'management.port': String(managementPort) },
      },
    ]),
  );
  const [{ statusPageUrl }] = (await registry.instances()) as [{ statusPageUrl: string }];
  expect(new URL(statusPageUrl).port).toBe(String(managementPort));
  for (const each of [path, new URL(statusPageUrl).pathname])
    expect((await clientOf(managementPort)(each)).status).toBe(200);
});
