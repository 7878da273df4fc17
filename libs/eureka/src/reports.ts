import { type HealthReport, labelledMetric, type Metric, plainMetric } from 'nest-cloud-kubernetes/core/internal';
import type { RegistryFetcher } from './discovery/registry-fetcher.js';
import type { Registration } from './registration/registration.js';

/** Either part may be switched off. */
export interface ClientParts {
  readonly registration?: Registration;
  readonly fetcher?: RegistryFetcher;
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
