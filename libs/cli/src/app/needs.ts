import { bindConfigSettings, configAccess } from 'nest-cloud-kubernetes/config/internal';
import {
  addressingSettings,
  discoveryAccess,
  type DiscoverySettings,
  discoverySettings,
} from 'nest-cloud-kubernetes/discovery/internal';
import { healthAccess, managementSettings, settingsIn } from 'nest-cloud-kubernetes/health/internal';
import type { Access } from 'nest-cloud-kubernetes/kubernetes/internal';
import { leaderAccess, leaderDefaults, leaderSettings } from 'nest-cloud-kubernetes/leader/internal';
import type { App } from './app.js';

/** The one user that works without its permission. */
export const POD_DETAILS = "the pod's labels in the health details (optional)";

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
export function needsOf(app: App, podNamespace: string): Need[] {
  if (!app.usesKubernetes) return [];
  const { boot, environment, options, namespace = podNamespace } = app;
  const discovery = discoverySettingsOf(app);
  const health = options.health && environment.bind(managementSettings, settingsIn(options.health)).value;
  const leader = options.leader && environment.bind(leaderSettings, leaderDefaults(options.leader)).value;
  const { applicationName } = environment;
  const byUser: Record<string, Access[] | undefined> = {
    ConfigMapModule: options.config && configAccess(bindConfigSettings(boot, options.config), boot, namespace),
    DiscoveryModule: discovery && discoveryAccess(discovery, namespace),
    LeaderModule: leader && leaderAccess(leader, { applicationName, namespace }),
    [POD_DETAILS]: health && healthAccess(health, environment, podNamespace),
  };
  return Object.entries(byUser).flatMap(([user, access = []]) => access.map((each) => ({ ...each, users: [user] })));
}

export function discoverySettingsOf({ environment, options }: App): DiscoverySettings | undefined {
  if (!options.discovery) return undefined;
  const addressing = environment.bind(addressingSettings).value;
  return { ...environment.bind(discoverySettings, options.discovery).value, addressing };
}
