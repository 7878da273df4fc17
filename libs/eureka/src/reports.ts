import type { HealthReport, Metric } from 'nest-cloud-kubernetes/core/internal';
import type { RegistryFetcher } from './discovery/registry-fetcher.js';
import type { Registration } from './registration/registration.js';

/** Either part may be switched off. */
export interface ClientParts {
  readonly registration?: Registration;
  readonly fetcher?: RegistryFetcher;
}

/** A counter or gauge without labels. */
export function plainMetric(type: 'counter' | 'gauge', name: string, help: string, value: number): Metric {
  return { type, name, help, samples: [{ labels: {}, value }] };
}

/** A counter or gauge with one sample for each value of one label. */
export function labelledMetric(
  type: 'counter' | 'gauge',
  name: string,
  help: string,
  label: string,
  values: Readonly<Record<string, number>>,
): Metric {
  const samples = Object.entries(values).map(([text, value]) => ({ labels: { [label]: text }, value }));
  return { type, name, help, samples };
}

/** An outage only makes the copy stale. It is down when it has never got what it needs. */
export function clientHealth({ registration, fetcher }: ClientParts, server: string | undefined): HealthReport {
  const lacksCopy = fetcher?.failure !== undefined && !fetcher.copy;
  const lacksLease = registration?.failure !== undefined && !registration.registered;
  return {
    status: lacksCopy || lacksLease ? 'down' : 'up',
    details: {
      server,
      registered: registration?.registered,
      instanceStatus: registration?.instance?.status,
      instances: fetcher?.copy?.size,
      stale: fetcher && fetcher.failure !== undefined,
      error: fetcher?.failure ?? registration?.failure,
    },
  };
}

export function clientMetrics({ registration, fetcher }: ClientParts): Metric[] {
  return [...(registration ? registrationMetrics(registration) : []), ...(fetcher ? fetchMetrics(fetcher) : [])];
}

function registrationMetrics({ registered, failures }: Registration): Metric[] {
  return [
    plainMetric('gauge', 'nest_cloud_eureka_registered', 'Whether this app is registered.', Number(registered)),
    plainMetric('counter', 'nest_cloud_eureka_registration_failures_total', 'Failed updates and heartbeats.', failures),
  ];
}

function fetchMetrics({ counts, copy, ageMs }: RegistryFetcher): Metric[] {
  const fetches = labelledMetric('counter', 'nest_cloud_eureka_fetches_total', 'Registry fetches.', 'result', counts);
  if (!copy || ageMs === undefined) return [fetches];
  return [
    fetches,
    plainMetric('gauge', 'nest_cloud_eureka_instances', 'Instances in the copy of the registry.', copy.size),
    plainMetric('gauge', 'nest_cloud_eureka_registry_age_seconds', 'The time since the last good fetch.', ageMs / 1000),
  ];
}
