import type { Subject } from 'nest-cloud-kubernetes/management/internal';
import type { HealthIndicators } from './health-indicators.js';

/**
 * These three only inform, and are never down. Their trouble is the API server's or an edit's, which all replicas
 * share: failing over it would take out every pod that is still serving from its last good state.
 */
export function addBuiltInIndicators(indicators: HealthIndicators, subject: Subject, taken: readonly string[]): void {
  const describers = { kubernetes: describePod, discovery: describeDiscovery, config: describeConfig };
  for (const name of ['kubernetes', 'discovery', 'config'] as const) {
    if (!subject.settings.health[name].enabled || taken.includes(name)) continue;
    indicators.add(name, () => ({ [name]: { status: 'up', ...describers[name](subject) } }));
  }
}

function describePod(subject: Subject): object {
  return subject.podDetails();
}

function describeDiscovery(subject: Subject): object {
  const followed = subject.followed();
  const services = new Map<string, { instances: number; stale: boolean; reason: string | undefined }>();
  for (const { query, state } of followed) {
    // One service may be followed once for each port and scheme.
    if ((services.get(query.serviceId)?.instances ?? -1) >= state.instances.length) continue;
    services.set(query.serviceId, {
      instances: state.instances.length,
      stale: state.stale,
      reason: state.absence?.reason,
    });
  }
  return {
    backends: subject.discovery.backends,
    stale: followed.some(({ state }) => state.stale),
    services: Object.fromEntries(services),
  };
}

function describeConfig({ environment }: Subject): object {
  const { stale, refusal, sources, reloads, refusals, lastReload } = environment.status;
  return { profiles: environment.profiles, sources, stale, refusal, reloads, refusals, lastReload: lastReload?.at };
}
