import { CoreV1Api, DiscoveryV1Api, KubeConfig, makeInformer, type V1EndpointSlice } from '@kubernetes/client-node';
import type { ClientSettings } from '../../test/cluster/support/kubectl.js';
import { applicationOf } from '../application.js';
import { PlainApi } from '../plain-api.js';

// One measurement in a fresh process, in which Nest and the client library are already loaded, as in an app.
const [contender = '', service] = process.argv.slice(2);
const client = JSON.parse(process.env.BENCH_CLIENT ?? '') as ClientSettings;

/** The endpoints found, and what must stay alive to keep following them. */
type Found = [endpoints: number, kept: unknown];

async function ours(): Promise<Found> {
  const { DiscoveryClient, DiscoveryModule } = await import('nest-cloud-kubernetes/discovery');
  const app = await applicationOf(DiscoveryModule.forRoot());
  const discovery = app.get(DiscoveryClient);
  const names = service ? [service] : await discovery.getServices();
  const lists = await Promise.all(names.map((name) => discovery.getInstances(name)));
  return [lists.reduce((sum, { length }) => sum + length, 0), app];
}

async function informer(): Promise<Found> {
  const { masterUrl, caCertData, oauthToken, namespace } = client;
  const config = new KubeConfig();
  config.loadFromClusterAndUser(
    { name: 'c', server: masterUrl, caData: btoa(caCertData), skipTLSVerify: false },
    { name: 'u', token: oauthToken },
  );
  const services = makeInformer(config, `/api/v1/namespaces/${namespace}/services`, () =>
    config.makeApiClient(CoreV1Api).listNamespacedService({ namespace }),
  );
  const slices = makeInformer(config, `/apis/discovery.k8s.io/v1/namespaces/${namespace}/endpointslices`, () =>
    config.makeApiClient(DiscoveryV1Api).listNamespacedEndpointSlice({ namespace }),
  );
  await Promise.all([services.start(), slices.start()]);
  return [count(slices.list()), [services, slices]];
}

async function plain(): Promise<Found> {
  const api = new PlainApi(client);
  const list = (resource: string): Promise<{ items: V1EndpointSlice[] }> => api.send('GET', resource);
  const [, slices] = await Promise.all([list('services'), list('endpointslices')]);
  return [count(slices.items), slices];
}

/** The least that ours could take and weigh: the names, then the instances, with nothing to keep them current. */
async function inTurn(): Promise<Found> {
  const { createInstance } = await import('nest-cloud-kubernetes/core');
  const api = new PlainApi(client);
  await api.send('GET', 'services');
  const { items } = await api.send<{ items: V1EndpointSlice[] }>('GET', 'endpointslices');
  const instances = items.flatMap(({ endpoints }) =>
    endpoints.map(({ addresses: [host = ''], targetRef }) =>
      createInstance({ serviceId: '', host, port: 8080, instanceId: targetRef?.uid, podName: targetRef?.name }),
    ),
  );
  return [instances.length, instances];
}

function count(slices: readonly V1EndpointSlice[]): number {
  const wanted = slices.filter(
    ({ metadata }) => !service || metadata?.labels?.['kubernetes.io/service-name'] === service,
  );
  return wanted.reduce((sum, { endpoints }) => sum + endpoints.length, 0);
}

function heapMb(): number {
  globalThis.gc?.();
  return process.memoryUsage().heapUsed / 2 ** 20;
}

const contenders = { ours, informer, plain, inTurn };
const empty = await applicationOf();
await empty.close();
const heapBefore = heapMb();
const startedAt = performance.now();
const found = await contenders[contender as keyof typeof contenders]();
const ms = performance.now() - startedAt;
await new Promise(setImmediate);
console.log(JSON.stringify({ ms, mb: heapMb() - heapBefore, endpoints: found[0] }));
process.exit(0);
