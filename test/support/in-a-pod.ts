import { ConfigMapModule } from 'nest-cloud-kubernetes/config';
import { DiscoveryModule } from 'nest-cloud-kubernetes/discovery';
import type { HealthOptions } from 'nest-cloud-kubernetes/health';
import { KubernetesModule } from 'nest-cloud-kubernetes/kubernetes';
import { EmbeddedApiServer } from 'nest-cloud-kubernetes/testing';
import { afterTest, folderWith } from './app.js';
import { exposing, OWN_PORT, startWebApp } from './web-app.js';

export const SECRET = 'hunter2-from-a-secret';
export const IN_A_VARIABLE = 'hunter3-from-a-variable';

/** A cluster with a pod, a ConfigMap and a Secret for the app `orders`, and two pods of `catalog`. */
export async function startCluster() {
  const api = await EmbeddedApiServer.start({ namespace: 'shop' });
  afterTest(() => api.close());
  api.apply({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'orders-1', labels: { app: 'orders' } },
    spec: { nodeName: 'node-1', serviceAccountName: 'orders' },
    status: { podIP: '10.1.0.5', hostIP: '10.0.0.1' },
  });
  api.setConfigMap('orders', {
    greeting: 'hello',
    hook: '/hooks/${HOOK_ID}',
    derived: 'x-${db.pin}',
    'mail.password': 'in-a-map',
    url: 'pg://me:in-a-url@db',
    'smtp.auth.pass': 'in-a-map',
    jdbc: 'jdbc:postgresql://db/shop?user=me&password=in-a-url',
    mssql: 'Server=db;Pwd=in-a-url',
    dsn: 'https://in-a-url@errors/1',
  });
  api.setSecret('orders-db', { 'db.pin': SECRET });
  const pods = [1, 2].map((n) => api.addInstance('catalog', { port: 3000 + n, podName: `catalog-${n}` }));
  return { api, pods };
}

/** The app as that pod, with every endpoint on its management port. */
export function startInPod(api: EmbeddedApiServer, health: HealthOptions = {}) {
  const { hostname, port } = new URL(api.options.client.masterUrl);
  return startWebApp({
    health: { ...OWN_PORT, ...exposing('*'), ...health },
    imports: [
      KubernetesModule.forRoot(api.options),
      DiscoveryModule.forRoot(),
      ConfigMapModule.forRoot({ name: 'orders', secrets: ['orders-db'] }),
    ],
    files: { 'application.yaml': 'nest.application.name: orders\ngreeting: from a file' },
    env: {
      KUBERNETES_SERVICE_HOST: hostname,
      KUBERNETES_SERVICE_PORT: port,
      POD_NAME: 'orders-1',
      HOOK_ID: IN_A_VARIABLE,
      NEST_CLOUD_KUBERNETES_CLIENT_SERVICEACCOUNTPATH: folderWith({ namespace: 'shop' }),
    },
  });
}
