import { describe, expect, test } from '@jest/globals';
import type { DynamicModule } from '@nestjs/common';
import { LazyModuleLoader } from '@nestjs/core';
import {
  ConfigMapModule,
  defineConfig,
  DiscoveryModule,
  EnvironmentModule,
  HealthModule,
  KubernetesModule,
  LeaderModule,
  LoadBalancer,
  LoadBalancerModule,
  ProfileModule,
} from 'nest-cloud-kubernetes';
import { EurekaModule } from 'nest-cloud-kubernetes/eureka';
import { EurekaServerModule } from 'nest-cloud-kubernetes/eureka-server';
import { GrpcResolverModule } from 'nest-cloud-kubernetes/microservices';
import { z } from 'zod';
import { startApi } from '../../../test/support/api.js';
import { boot, moduleOf } from '../../../test/support/app.js';

const feature = (...imports: DynamicModule[]) => moduleOf({ imports });
const refusalOf = (name: string) => ({
  code: 'MODULE_DUPLICATE',
  message: expect.stringContaining(`Keep one ${name}.forRoot(`),
});

describe.each<[string, any, object?, object?]>([
  ['KubernetesModule', KubernetesModule, { client: { namespace: 'a' } }, { client: { namespace: 'b' } }],
  ['ConfigMapModule', ConfigMapModule, { name: 'a' }, { secrets: ['db'] }],
  ['DiscoveryModule', DiscoveryModule, {}, { instances: { b: ['http://127.0.0.1:2'] } }],
  ['LoadBalancerModule', LoadBalancerModule, { timeouts: { connect: 100 } }, { timeouts: { connect: 200 } }],
  ['HealthModule', HealthModule, { groups: { a: ['config'] } }, { groups: { b: ['config'] } }],
  ['LeaderModule', LeaderModule, {}, { lease: 'b' }],
  ['EurekaModule', EurekaModule, { instance: { appname: 'a' } }, { instance: { appname: 'b' } }],
  ['EurekaServerModule', EurekaServerModule, { limits: { instances: 5 } }, { limits: { instances: 6 } }],
  ['ProfileModule', ProfileModule, undefined, undefined],
  ['GrpcResolverModule', GrpcResolverModule, undefined, undefined],
])('%s', (name, type, first, second) => {
  const others = type === DiscoveryModule ? [] : [DiscoveryModule.forRoot()];

  test('imported again in a feature module stops the boot, and says what to write', async () => {
    const repeats = [type.forRoot(second), type.forRootAsync?.({ useFactory: async () => second })].filter(Boolean);
    for (const repeat of repeats) {
      const imports = [type.forRoot(first), feature(repeat), ...others];
      await expect(boot({ imports })).rejects.toMatchObject(refusalOf(name));
    }
  });
});

test('a refused boot has asked the API server nothing', async () => {
  const api = await startApi();
  const imports = [ConfigMapModule.forRoot({ name: 'shop' }), feature(ConfigMapModule.forRoot({ secrets: ['db'] }))];
  const error = await boot({ imports: [KubernetesModule.forRoot(api.options), ...imports] }).catch((cause) => cause);
  expect(error.message).toContain('EnvironmentModule.forRoot({ schemas })');
  expect(api.requests).toEqual([]);
});

test('a lazy module that imports one again fails to load', async () => {
  const { app } = await boot({ imports: [DiscoveryModule.forRoot()] });
  const loading = app.get(LazyModuleLoader).load(() => feature(DiscoveryModule.forRoot()));
  await expect(loading).rejects.toMatchObject(refusalOf('DiscoveryModule'));
});

test('each feature module may add its schemas', async () => {
  const api = await startApi();
  api.setConfigMap('shop', { 'pricing.vat': '0.2', 'stock.least': '3' });
  const Pricing = defineConfig('pricing', z.object({ vat: z.number() }));
  const Stock = defineConfig('stock', z.object({ least: z.number() }));
  const { app } = await boot({
    imports: [
      KubernetesModule.forRoot(api.options),
      ConfigMapModule.forRoot({ name: 'shop' }),
      ...[Pricing, Stock].map((schema) => feature(EnvironmentModule.forRoot({ schemas: [schema] }))),
    ],
  });
  expect([app.get(Pricing.token).value, app.get(Stock.token).value]).toEqual([{ vat: 0.2 }, { least: 3 }]);
});

test("one call's result may be imported by several modules", async () => {
  const balancing = LoadBalancerModule.forRoot();
  const user = (provide: string) => ({ provide, inject: [LoadBalancer], useFactory: (it: LoadBalancer) => it });
  const imports = ['a', 'b'].map((name) => moduleOf({ imports: [balancing], providers: [user(name)] }));
  const { app } = await boot({ imports: [...imports, DiscoveryModule.forRoot()] });
  expect(app.get('a') === app.get('b')).toBe(true);
});
