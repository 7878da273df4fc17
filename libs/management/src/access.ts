import type { Environment } from 'nest-cloud-kubernetes/environment';
import { type Access, PODS } from 'nest-cloud-kubernetes/kubernetes/internal';
import { Layout } from './layout.js';
import type { ManagementSettings } from './settings.js';

/** The pod is read for the details of the `kubernetes` indicator, so not where nobody can see those. */
export function readsPod(settings: ManagementSettings, environment: Environment): boolean {
  const layout = new Layout(settings, environment.get('server.port'));
  const { side } = layout;
  if (side === 'nowhere' || !settings.health.kubernetes.enabled) return false;
  const { showDetails = 'when-authorized', group } = settings.endpoint.health;
  const visibilities = [showDetails, ...Object.values(group).flatMap((each) => each.showDetails ?? [])];
  return visibilities.some((visibility) => layout.shows(visibility, side));
}

/** What `HealthModule` asks of the API server. It works without. */
export function healthAccess(settings: ManagementSettings, environment: Environment, podNamespace: string): Access[] {
  return readsPod(settings, environment) ? [{ resource: PODS, verbs: ['get'], namespace: podNamespace }] : [];
}
