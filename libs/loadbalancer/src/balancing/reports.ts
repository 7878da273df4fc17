import type { InstanceTraffic, Metric, PodState } from 'nest-cloud-kubernetes/core/internal';
import { isSlower } from '../strategies/latency.js';
import type { BalancedService } from './balanced-service.js';
import { LATENCY_BOUNDS_MS } from './call-statistics.js';
import type { Endpoint } from './endpoint.js';

const PREFIX = 'nest_cloud_loadbalancer_';

export function trafficOf(services: readonly BalancedService[]): InstanceTraffic[] {
  return services.flatMap(({ roster, query }) => {
    const latencies = roster.listed.flatMap(({ latencyMs }) => latencyMs ?? []).sort((a, b) => a - b);
    const medianMs = latencies[Math.floor((latencies.length - 1) / 2)];
    return [...roster.listed, ...roster.draining].map((endpoint) => ({
      serviceId: query.serviceId,
      instanceId: endpoint.instance.instanceId,
      attempts: endpoint.attempts,
      failures: endpoint.failures,
      inFlight: endpoint.inFlight,
      latencyMs: endpoint.latencyMs,
      state: stateOf(endpoint, medianMs),
    }));
  });
}

function stateOf(endpoint: Endpoint, medianMs: number | undefined): PodState {
  if (endpoint.gone) return 'draining';
  if (endpoint.standing !== 'active') return 'ejected';
  if (endpoint.stalled) return 'stalled';
  if (endpoint.consecutiveFailures > 0) return 'failing';
  return isSlower(endpoint.latencyMs, medianMs) ? 'slow' : 'healthy';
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
    each('counter', 'retries_total', 'Attempts after one had failed.', ({ statistics }) => statistics.retries),
    each('counter', 'backups_total', 'Attempts beside one that was waiting.', ({ statistics }) => statistics.backups),
    each(
      'counter',
      'stalls_total',
      'Times an instance was found to stand still.',
      ({ statistics }) => statistics.stalls,
    ),
    each('counter', 'ejections_total', 'Times an instance was set aside.', ({ statistics }) => statistics.ejections),
    each('gauge', 'calls_in_flight', 'Calls that have not ended.', ({ statistics }) => statistics.inFlight),
    each('gauge', 'circuit_open', '1 while the circuit breaker is open.', ({ breaker }) => Number(breaker.open)),
    each('gauge', 'overloaded', '1 while calls are limited because they ran out of time.', ({ overload }) =>
      Number(overload.isOn),
    ),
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
