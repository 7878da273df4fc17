import {
  type InstanceTraffic,
  POD_STATES,
  type ServiceInstance,
  type ServiceState,
} from 'nest-cloud-kubernetes/core/internal';
import { type Endpoint, json } from '../exchange.js';
import type { Subject } from '../subject.js';

export interface InstanceView extends Partial<
  Pick<ServiceInstance, 'uri' | 'podName' | 'namespace' | 'zone' | 'nodeName' | 'metadata'>
> {
  readonly instanceId: string;
  readonly state: InstanceTraffic['state'] | 'terminating' | 'unready';
  readonly attempts: number;
  readonly failures: number;
  readonly inFlight: number;
  readonly latencyMs: number | undefined;
}

export interface ServiceView {
  readonly serviceId: string;
  readonly backend: string | undefined;
  readonly stale: boolean;
  /** Why it has no instances. */
  readonly absence: string | undefined;
  readonly instances: readonly InstanceView[];
}

export function servicesEndpoint(subject: Subject): Endpoint {
  return { method: 'GET', answer: () => json({ services: servicesOf(subject) }) };
}

/** The followed services, each instance joined with the calls that it got from this process. */
export function servicesOf(subject: Subject): ServiceView[] {
  const followed = groupBy(subject.followed(), ({ query }) => query.serviceId);
  const traffic = groupBy(
    subject.contributions.traffic.flatMap((read) => read()),
    ({ serviceId }) => serviceId,
  );
  return Array.from(followed, ([serviceId, lookups]) =>
    serviceView(
      serviceId,
      lookups.map(({ state }) => state),
      traffic.get(serviceId) ?? [],
    ),
  ).sort((a, b) => a.serviceId.localeCompare(b.serviceId));
}

function serviceView(serviceId: string, states: ServiceState[], traffic: InstanceTraffic[]): ServiceView {
  const instances = new Map(states.flatMap((state) => state.instances.map((one) => [one.instanceId, one] as const)));
  const calls = groupBy(traffic, ({ instanceId }) => instanceId);
  // An instance that has left discovery stays in view while its calls drain.
  const ids = [...new Set([...instances.keys(), ...calls.keys()])];
  return {
    serviceId,
    backend: states[0]?.backend,
    stale: states.some((state) => state.stale),
    absence: instances.size === 0 ? states[0]?.absence?.message : undefined,
    instances: ids.map((id) => instanceView(id, instances.get(id), calls.get(id) ?? [])),
  };
}

function instanceView(
  instanceId: string,
  instance: ServiceInstance | undefined,
  calls: InstanceTraffic[],
): InstanceView {
  const { uri, podName, namespace, zone, nodeName, metadata } = instance ?? {};
  const total = (count: 'attempts' | 'failures' | 'inFlight'): number =>
    calls.reduce((sum, one) => sum + one[count], 0);
  const busiest = calls.toSorted((a, b) => b.attempts - a.attempts)[0];
  return {
    instanceId,
    uri,
    podName,
    namespace,
    zone,
    nodeName,
    metadata,
    state: stateOf(instance, calls),
    attempts: total('attempts'),
    failures: total('failures'),
    inFlight: total('inFlight'),
    latencyMs: busiest?.latencyMs,
  };
}

function stateOf(instance: ServiceInstance | undefined, calls: InstanceTraffic[]): InstanceView['state'] {
  if (!instance) return 'draining';
  if (instance.terminating) return 'terminating';
  if (!instance.ready) return 'unready';
  // Each port that is called has its own record, and the worst one counts.
  return POD_STATES.findLast((worst) => calls.some(({ state }) => state === worst)) ?? 'healthy';
}

function groupBy<T>(items: readonly T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}
