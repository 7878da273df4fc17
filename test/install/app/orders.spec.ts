import { Test } from '@nestjs/testing';
import {
  ConfigMapModule,
  DiscoveryClient,
  DiscoveryModule,
  Environment,
  HealthModule,
  KubernetesModule,
  LoadBalancerModule,
} from 'nest-cloud-kubernetes';
import { EmbeddedApiServer } from 'nest-cloud-kubernetes/testing';

// A user's own test, run by whatever runner `nest new` set up, with no change to its settings.
test('the embedded server stands in for a cluster', async () => {
  const api = await EmbeddedApiServer.start();
  api.addInstance('catalog', { port: 3001 });
  api.setConfigMap('orders', { 'application.yaml': 'greeting: hello' });
  const imports = [
    KubernetesModule.forRoot(api.options),
    ConfigMapModule.forRoot({ name: 'orders' }),
    DiscoveryModule.forRoot(),
    LoadBalancerModule.forRoot(),
    HealthModule.forRoot(),
  ];
  const app = (await Test.createTestingModule({ imports }).compile()).createNestApplication();
  await app.init();

  expect(app.get(Environment).get('greeting')).toBe('hello');
  expect(await app.get(DiscoveryClient).getInstances('catalog')).toMatchObject([{ port: 3001 }]);
  await app.close();
  await api.close();
}, 60_000);
