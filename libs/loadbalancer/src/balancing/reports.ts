import type { InstanceTraffic, Metric } from 'nest-cloud-kubernetes/core/internal';
import type { BalancedService } from './balanced-service.js';
import { LATENCY_BOUNDS_MS } from './call-statistics.js';
import type { Endpoint } from './endpoint.js';

const PREFIX = 'nest_cloud_loadbalancer_';

export function trafficOf(services: readonly BalancedService[]): InstanceTraffic[] {
  return services.flatMap(({ roster, query }) =>
    [...roster.listed, ...roster.draining].map((endpoint) => ({
      serviceId: query.serviceId,
      instanceId: endpoint.instance.instanceId,
      attempts: endpoint.attempts,
      failures: endpoint.failures,
      inFlight: endpoint.inFlight,
      latencyMs: endpoint.latencyMs,
      state: stateOf(endpoint),
    })),
  );
}

function stateOf({ gone, standing }: Endpoint): InstanceTraffic['state'] {
  if (gone) return 'draining';
  return standing === 'active' ? 'active' : 'ejected';
}

/** No label holds a pod or a path, and only services that exist are named. */
export function metricsOf(all: readonly BalancedService[]): Metric[] {
  const services = all.filter((service) => service.everHadInstances);
  const each = (
    type: 'counter' | 'gauge',
    name: string,
    help: string,
    read: (of: BalancedService) => number,
  ): Metric => ({
    type,
    name: PREFIX + name,
    help,
    samples: services.map((service) => ({ labels: labelsOf(service), value: read(service) })),
  });
  return [
    callsOf(services),
    latencyOf(services),
    each('counter', 'retries_total', 'Attempts after the first.', ({ statistics }) => statistics.retries),
    each('counter', 'ejections_total', 'Times an instance was set aside.', ({ statistics }) => statistics.ejections),
    each('gauge', 'calls_in_flight', 'Calls that have not ended.', ({ statistics }) => statistics.inFlight),
    each('gauge', 'circuit_open', '1 while the circuit breaker is open.', ({ breaker }) => Number(breaker.open)),
  ];
}

function callsOf(services: readonly BalancedService[]): Metric {
  const samples = services.flatMap((service) =>
    Object.entries(service.statistics.calls).map(([outcome, value]) => ({
      labels: { ...labelsOf(service), outcome },
      value,
    })),
  );
  return { type: 'counter', name: `${PREFIX}calls_total`, help: 'Calls to services, by outcome.', samples };
}

function latencyOf(services: readonly BalancedService[]): Metric {
  return {
    type: 'histogram',
    name: `${PREFIX}call_duration_seconds`,
    help: 'The time until the answer, retries included.',
    bounds: LATENCY_BOUNDS_MS.map((ms) => ms / 1000),
    samples: services.map((service) => ({
      labels: labelsOf(service),
      counts: [...service.statistics.latencyCounts],
      sum: service.statistics.latencySumMs / 1000,
    })),
  };
}

function labelsOf({ query }: BalancedService): Record<string, string> {
  return { service: query.serviceId, scheme: query.scheme ?? '', port: String(query.port ?? '') };
}
