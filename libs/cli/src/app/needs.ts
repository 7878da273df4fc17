import { bindConfigSettings, configAccess } from 'nest-cloud-kubernetes/config/internal';
import {
  addressingSettings,
  discoveryAccess,
  type DiscoverySettings,
  discoverySettings,
} from 'nest-cloud-kubernetes/discovery/internal';
import { type Access, PODS } from 'nest-cloud-kubernetes/kubernetes/internal';
import { leaderAccess, leaderDefaults, leaderSettings } from 'nest-cloud-kubernetes/leader/internal';
import type { App } from './app.js';

/** A permission, and who needs it. */
export interface Need extends Access {
  readonly users: readonly string[];
}

/** Asks each of the app's modules what it needs, for pods in `podNamespace`. */
export function needsOf(app: App, podNamespace: string, { podDetails }: { podDetails: boolean }): Need[] {
  if (!app.usesKubernetes) return [];
  const { boot, environment, options, namespace = podNamespace } = app;
  const discovery = discoverySettingsOf(app);
  const leader = options.leader && environment.bind(leaderSettings, leaderDefaults(options.leader)).value;
  const applicationName = environment.get('nest.application.name')?.trim() || undefined;
  const byUser: Record<string, Access[] | undefined> = {
    ConfigMapModule: options.config && configAccess(bindConfigSettings(boot, options.config), boot, namespace),
    DiscoveryModule: discovery && discoveryAccess(discovery, namespace),
    LeaderModule: leader && leaderAccess(leader, { applicationName, namespace }),
    "the pod's details, which are optional": podDetails
      ? [{ resource: PODS, verbs: ['get'], namespace: podNamespace }]
      : [],
  };
  return Object.entries(byUser).flatMap(([user, access = []]) => access.map((each) => ({ ...each, users: [user] })));
}

export function discoverySettingsOf({ environment, options }: App): DiscoverySettings | undefined {
  if (!options.discovery) return undefined;
  const addressing = environment.bind(addressingSettings).value;
  return { ...environment.bind(discoverySettings, options.discovery).value, addressing };
}
