import { type Log, messageOf, NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import { infoEndpoint } from './endpoints/info.js';
import type { Subject } from './subject.js';
import type { Endpoint } from './exchange.js';
import type { EndpointName, Layout } from './layout.js';
import { Router } from './router.js';

/** Loads the endpoints that are exposed, and only those: an app pays at boot for what it imports. */
export async function createRouter(subject: Subject, layout: Layout, health: Endpoint, log: Log): Promise<Router> {
  layout.warnOfSurprises(log);
  const loaders: Record<EndpointName, () => Promise<Endpoint | undefined>> = {
    health: async () => health,
    info: async () => infoEndpoint(subject),
    env: async () => (await import('./endpoints/env.js')).envEndpoint(subject, layout),
    services: async () => (await import('./endpoints/services.js')).servicesEndpoint(subject),
    refresh: async () => (await import('./endpoints/refresh.js')).refreshEndpoint(subject.environment),
    metrics: () => loadMetrics(subject, layout.isNamed('metrics'), log),
    prometheus: () => loadMetrics(subject, layout.isNamed('prometheus'), log),
    dashboard: async () =>
      (await import('./dashboard/dashboard-endpoint.js')).dashboardEndpoint(subject, health, layout),
  };
  const exposed = new Map<string, Endpoint>();
  for (const name of layout.exposed) {
    const endpoint = await loaders[name]();
    if (endpoint) exposed.set(name, endpoint);
  }
  return new Router(layout, health, exposed, log);
}

async function loadMetrics(subject: Subject, isNamed: boolean, log: Log): Promise<Endpoint | undefined> {
  try {
    return (await import('./endpoints/metrics.js')).metricsEndpoint(subject);
  } catch (cause) {
    const message = `The metrics endpoint needs prom-client: run "npm install prom-client". (${messageOf(cause)})`;
    if (isNamed) throw new NestCloudError('PEER_MISSING', message, { cause });
    log.warn(message);
    return undefined;
  }
}
