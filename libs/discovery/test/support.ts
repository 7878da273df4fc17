import { DiscoveryClient, DiscoveryModule, type DiscoveryOptions } from 'nest-cloud-kubernetes/discovery';
import { KubernetesModule } from 'nest-cloud-kubernetes/kubernetes';
import type { EmbeddedApiServer } from 'nest-cloud-kubernetes/testing';
import { boot, type ProcessInput } from '../../../test/support/app.js';

export async function discover(
  api: EmbeddedApiServer | undefined,
  options: DiscoveryOptions = {},
  input: ProcessInput = {},
) {
  const booted = await boot({
    ...input,
    imports: [DiscoveryModule.forRoot(options), KubernetesModule.forRoot(api?.options)],
  });
  const discovery = booted.app.get(DiscoveryClient);
  const uris = async (query: Parameters<DiscoveryClient['getState']>[0]) =>
    (await discovery.getState(query)).instances.map(({ uri }) => uri);
  const hosts = async (name: string) => (await discovery.getInstances(name)).map(({ host }) => host);
  return { ...booted, discovery, uris, hosts };
}

interface SliceOptions {
  ports?: Record<string, number>;
  namespace?: string;
  addressType?: string;
}

/** An endpoint is an address, or an address with more of its fields. */
export function slice(
  service: string,
  name: string,
  endpoints: (string | [string, object])[],
  { ports = { http: 8080 }, namespace, addressType = 'IPv4' }: SliceOptions = {},
) {
  return {
    apiVersion: 'discovery.k8s.io/v1',
    kind: 'EndpointSlice',
    metadata: { name, namespace, labels: { 'kubernetes.io/service-name': service } },
    addressType,
    ports: Object.entries(ports).map(([portName, port]) => ({ name: portName, port })),
    endpoints: endpoints.map((endpoint) =>
      typeof endpoint === 'string' ? { addresses: [endpoint] } : { addresses: [endpoint[0]], ...endpoint[1] },
    ),
  };
}

/** A Service with one pod, whose ports are the Service's. */
export function deploy(
  api: EmbeddedApiServer,
  name: string,
  host: string,
  { ports = { http: 8080 }, ...rest }: Parameters<EmbeddedApiServer['addService']>[1] = {},
) {
  api.addService(name, { ports, ...rest });
  api.apply(slice(name, `${name}-1`, [host], { ports, namespace: rest.namespace }));
}
