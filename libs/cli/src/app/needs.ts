import { bindConfigSettings, configAccess, eventsAccess } from 'nest-cloud-kubernetes/config/internal';
import {
  addressingSettings,
  discoveryAccess,
  type DiscoverySettings,
  discoverySettings,
} from 'nest-cloud-kubernetes/discovery/internal';
import { healthAccess, managementSettings, settingsIn } from 'nest-cloud-kubernetes/health/internal';
import type { Access } from 'nest-cloud-kubernetes/kubernetes/internal';
import { leaderAccess, leaderDefaults, leaderSettings } from 'nest-cloud-kubernetes/leader/internal';
import type { SettledApp } from './app.js';

const POD_DETAILS = "the pod's labels in the health details (optional)";
const REFUSAL_EVENTS = 'an Event for each refused edit (optional)';

/** Whether the app works without the permission. */
export function isOptional({ users }: Need): boolean {
  return users.every((user) => user === POD_DETAILS || user === REFUSAL_EVENTS);
}

/** The ServiceAccount of an app's pods. */
export interface Account {
  readonly name: string;
  readonly namespace: string;
}

/** A permission, and who needs it. */
export interface Need extends Access {
  readonly users: readonly string[];
}

/** Asks each of the app's modules what it needs, for pods in `podNamespace`. */
export function needsOf(app: SettledApp, podNamespace: string): Need[] {
  if (!app.usesKubernetes) return [];
  const { boot, environment, options, namespace = podNamespace } = app;
  const discovery = discoverySettingsOf(app);
  const health = options.health && environment.bind(managementSettings, settingsIn(options.health)).value;
  const leader = options.leader && environment.bind(leaderSettings, leaderDefaults(options.leader)).value;
  const config = options.config && bindConfigSettings(boot, options.config);
  const { applicationName } = environment;
  const byUser: Record<string, Access[] | undefined> = {
    ConfigMapModule: config && configAccess(config, boot, namespace),
    [REFUSAL_EVENTS]: config && eventsAccess(config, boot, namespace),
    DiscoveryModule: discovery && discoveryAccess(discovery, namespace),
    LeaderModule: leader && leaderAccess(leader, { applicationName, namespace }),
    [POD_DETAILS]: health && healthAccess(health, environment, podNamespace),
  };
  return Object.entries(byUser).flatMap(([user, access = []]) => access.map((each) => ({ ...each, users: [user] })));
}

export function discoverySettingsOf({ environment, options }: SettledApp): DiscoverySettings | undefined {
  if (!options.discovery) return undefined;
  const addressing = environment.bind(addressingSettings).value;
  return { ...environment.bind(discoverySettings, options.discovery).value, addressing };
}
