import type { AvailabilityState, ElectionReport } from 'nest-cloud-kubernetes/core/internal';
import type { PodDetails } from 'nest-cloud-kubernetes/kubernetes';
import { type PropertyView, viewOf } from '../endpoints/env.js';
import { type Identity, identityOf } from '../endpoints/info.js';
import { servicesOf, type ServiceView } from '../endpoints/services.js';
import type { Subject } from '../subject.js';

// The page asks every second, so its answer is bounded. `services` and `env` have everything.
const MAX_SERVICES = 100;
const MAX_INSTANCES = 200;
const MAX_PROPERTIES = 500;

/** One indicator, as `/health` shows it. */
export interface Component {
  readonly status: 'up' | 'degraded' | 'down';
  readonly [detail: string]: unknown;
}

export interface HealthView {
  readonly status: string;
  readonly details: Readonly<Record<string, Component>>;
}

export interface ConfigView {
  readonly sources: readonly string[];
  readonly stale: boolean;
  readonly refusal: string | undefined;
  readonly lastReload: { readonly agoMs: number; readonly keys: readonly string[] } | undefined;
  readonly properties: readonly PropertyView[];
  readonly omitted: number;
}

export type ShownService = ServiceView & { readonly omitted: number };

export interface DashboardData extends Identity {
  /** Tells one process from another, after a restart or behind a balancer. */
  readonly startedAt: number;
  readonly uptimeMs: number;
  readonly profiles: readonly string[];
  readonly pod: PodDetails;
  readonly availability: AvailabilityState;
  readonly health: HealthView;
  readonly leader: ElectionReport | undefined;
  readonly services: readonly ShownService[];
  readonly omittedServices: number;
  readonly config: ConfigView;
}

export function dashboardData(subject: Subject, health: HealthView, showsValues: boolean): DashboardData {
  const services = servicesOf(subject);
  return {
    ...identityOf(subject),
    startedAt: performance.timeOrigin,
    uptimeMs: performance.now(),
    profiles: subject.environment.profiles,
    pod: subject.podDetails(),
    availability: { ...subject.availability.state, reason: undefined },
    health,
    leader: subject.contributions.election?.(),
    services: services.slice(0, MAX_SERVICES).map(({ instances, ...service }) => ({
      ...service,
      instances: instances.slice(0, MAX_INSTANCES),
      omitted: Math.max(0, instances.length - MAX_INSTANCES),
    })),
    omittedServices: Math.max(0, services.length - MAX_SERVICES),
    config: configOf(subject, showsValues),
  };
}

function configOf({ environment }: Subject, showsValues: boolean): ConfigView {
  const { sources, stale, refusal, lastReload } = environment.status;
  const keys = environment.keys();
  return {
    sources,
    stale,
    refusal,
    lastReload: lastReload && {
      agoMs: Date.now() - lastReload.at.getTime(),
      keys: lastReload.keys.slice(0, MAX_PROPERTIES),
    },
    properties: keys.slice(0, MAX_PROPERTIES).flatMap((key) => viewOf(environment, key, showsValues) ?? []),
    omitted: Math.max(0, keys.length - MAX_PROPERTIES),
  };
}
