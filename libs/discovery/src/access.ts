import { type Access, ENDPOINT_SLICES, NODES, PODS, READ, SERVICES } from 'nest-cloud-kubernetes/kubernetes/internal';
import { Scope } from './scope.js';
import type { DiscoverySettings } from './settings.js';

/** The permissions that discovery needs with these settings, for an app in namespace `own`. */
export function discoveryAccess(settings: DiscoverySettings, own: string): Access[] {
  if (!settings.enabled || !settings.backends.includes('kubernetes')) return [];
  const modes = [
    settings.addressMode ?? settings.addressing.mode ?? 'pod',
    ...Object.values(settings.services).flatMap(({ addressMode }) => addressMode ?? []),
  ];
  const wantsPods = modes.includes('pod') && (settings.metadata.addPodLabels || settings.metadata.addPodAnnotations);
  const resources = [
    SERVICES,
    ...(modes.some((mode) => mode !== 'service') ? [ENDPOINT_SLICES] : []),
    ...(wantsPods ? [PODS] : []),
  ];
  return [
    ...new Scope(settings, own).namespaces.flatMap((namespace) =>
      resources.map((resource) => ({ resource, namespace, verbs: READ })),
    ),
    ...(modes.includes('external') ? [{ resource: NODES, verbs: READ }] : []),
  ];
}
