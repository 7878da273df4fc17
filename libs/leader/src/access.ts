import type { Access } from 'nest-cloud-kubernetes/kubernetes/internal';
import { leaseAccess } from './election/lease-api.js';
import { type AppIdentity, planElection } from './plan.js';
import type { LeaderSettings } from './settings.js';

/** What `LeaderModule` needs of the API server. */
export function leaderAccess(settings: LeaderSettings, app: AppIdentity): Access[] {
  const { enabled, lease } = planElection(settings, app);
  return enabled ? Object.values(leaseAccess(lease)) : [];
}
