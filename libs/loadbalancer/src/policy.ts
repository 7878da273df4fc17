import { type LoadBalancerSettings, type Policy, policyGroups } from './settings.js';

const GROUPS = Object.keys(policyGroups) as (keyof typeof policyGroups)[];

/** The general settings, under those of `clients.a`, under those of `clients.[a.ns]`. */
export function policyFor(serviceId: string, { clients = {}, ...general }: LoadBalancerSettings): Policy {
  const labels = serviceId.split('.');
  let policy: Policy = general;
  for (let length = 1; length <= labels.length; length++) {
    const own = entryFor(labels.slice(0, length).join('.'), clients);
    if (own) policy = overlay(policy, own);
  }
  return policy;
}

function entryFor<T>(name: string, entries: Record<string, T>): T | undefined {
  if (Object.hasOwn(entries, name)) return entries[name];
  // An environment variable can spell neither case nor dashes.
  const spellings = [name.toLowerCase(), name.toLowerCase().replaceAll('-', '')];
  return Object.entries(entries).find(([key]) => spellings.includes(key.toLowerCase()))?.[1];
}

function overlay(policy: Policy, own: Partial<Policy>): Policy {
  const groups = GROUPS.map((name) => [name, { ...policy[name], ...own[name] }]);
  return { ...policy, ...own, ...(Object.fromEntries(groups) as Partial<Policy>) };
}
