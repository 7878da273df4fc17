import type { HealthIndicatorFunction } from '@nestjs/terminus';
import type { ManagementOptions } from 'nest-cloud-kubernetes/management/internal';

/** The `management.*` settings in camel case, and what only code can give. */
export interface HealthOptions extends ManagementOptions {
  /** What you would pass to terminus's `check([...])`, each under a name for groups, timeouts and errors to use. */
  readonly indicators?: Readonly<Record<string, HealthIndicatorFunction>>;
  /** The indicators of each group. Short for `endpoint.health.group.NAME.include`. */
  readonly groups?: Readonly<Record<string, readonly string[]>>;
}

export function settingsIn({
  groups = {},
  server,
  endpoints,
  endpoint,
  health,
  info,
}: HealthOptions): ManagementOptions {
  const group = { ...endpoint?.health?.group };
  for (const [name, include] of Object.entries(groups)) group[name] = { include: [...include], ...group[name] };
  return { server, endpoints, health, info, endpoint: { ...endpoint, health: { ...endpoint?.health, group } } };
}
