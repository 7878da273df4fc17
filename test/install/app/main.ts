import { strict as assert } from 'node:assert';
import { Controller, Get, type INestApplication, Module, Param } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import {
  ConfigMapModule,
  defineConfig,
  DiscoveryModule,
  enableGracefulShutdown,
  get,
  HealthModule,
  InjectConfig,
  KubernetesClient,
  LeaderModule,
  Leadership,
  type LiveConfig,
  LoadBalancer,
  LoadBalancerModule,
  ProfileModule,
  ServiceClient,
  ServiceClientModule,
  withEnvironment,
} from 'nest-cloud-kubernetes';
import { ConfigModule, ConfigService } from '@nestjs/config';
import { EurekaModule } from 'nest-cloud-kubernetes/eureka';
import { EmbeddedApiServer } from 'nest-cloud-kubernetes/testing';
import { CoreV1Api } from '@kubernetes/client-node';
import { filter, firstValueFrom } from 'rxjs';
import { z } from 'zod';

// The main.ts of a user's new app. It must compile and run as an ES module and as CommonJS.
const Pricing = defineConfig('pricing', z.object({ vatRate: z.number() }));

@ServiceClient('catalog')
class Catalog {
  item = get('/items/:id', { response: z.object({ price: z.number() }) });
}

@Controller()
class ShopController {
  constructor(
    private readonly catalog: Catalog,
    @InjectConfig(Pricing) private readonly pricing: LiveConfig<typeof Pricing>,
  ) {}

  @Get('items/:id')
  item(@Param('id') id: string) {
    return { price: Number(id) };
  }

  @Get('total')
  async total() {
    return (await this.catalog.item({ params: { id: '100' } })).price * (1 + this.pricing.value.vatRate);
  }
}

@Module({
  imports: [
    ProfileModule.forRoot(),
    ConfigMapModule.forRoot({ name: 'orders', schemas: [Pricing] }),
    withEnvironment(ConfigModule.forRoot({ isGlobal: true })),
    DiscoveryModule.forRoot(),
    EurekaModule.forRoot(),
    LoadBalancerModule.forRoot(),
    ServiceClientModule.register([Catalog]),
    HealthModule.forRoot(),
    LeaderModule.forRoot({ lease: 'orders' }),
  ],
  controllers: [ShopController],
})
class AppModule {}

async function exercise(app: INestApplication, api: EmbeddedApiServer) {
  const url = await app.getUrl();
  const text = async (path: string) => (await fetch(url + path)).text();
  api.addInstance('catalog', { port: Number(new URL(url).port) });
  assert.equal(await text('/total'), '150');

  const reloaded = firstValueFrom(
    app.get<LiveConfig<typeof Pricing>>(Pricing.token).changes.pipe(filter(({ vatRate }) => vatRate === 1)),
  );
  api.setConfigMap('orders', { 'application.yaml': 'pricing.vat-rate: 1' });
  await reloaded;
  assert.equal(await text('/total'), '200');
  assert.equal(app.get(ConfigService).get('pricing.vatRate'), '1');

  const balancer = app.get(LoadBalancer);
  assert.equal(await (await balancer.fetch('http://catalog/items/1')).text(), '{"price":1}');
  assert.equal(
    await (await fetch('http://catalog/items/2', { dispatcher: balancer.dispatcher } as object)).text(),
    '{"price":2}',
  );
  assert.equal((await fetch(`${url}/health/readiness`)).status, 200);
  assert.equal(
    (await (await app.get(KubernetesClient).api(CoreV1Api)).listNamespacedService({ namespace: 'default' })).items
      .length,
    1,
  );
  await new Promise((resolve) => app.get(Leadership).whileLeading(async () => resolve(true)));
}

async function main() {
  const api = await EmbeddedApiServer.start({ tls: true, token: 'token' });
  api.setConfigMap('orders', { 'application.yaml': 'pricing.vat-rate: 0.5' });
  Object.assign(process.env, api.env);
  const app = await (process.argv[2] === 'fastify'
    ? NestFactory.create(AppModule, new FastifyAdapter())
    : NestFactory.create(AppModule));
  enableGracefulShutdown(app);
  await app.listen(0, '127.0.0.1');
  await exercise(app, api);
  console.log('Everything worked.');
  process.kill(process.pid, 'SIGTERM');
}

void main();
