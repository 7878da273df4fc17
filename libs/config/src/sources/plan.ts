import type { BootEnvironment } from 'nest-cloud-kubernetes/environment/internal';
import {
  type Access,
  CONFIG_MAPS,
  DNS_SUBDOMAIN,
  labelSelector,
  READ,
  type Resource,
  SECRETS,
} from 'nest-cloud-kubernetes/kubernetes/internal';
import { eventAccess } from '../reload/refusal-events.js';
import type { ConfigSettings, SourceSettings } from '../settings.js';

/** One read from the API server: an object by its name, or those with some labels. */
export interface PlannedSource {
  readonly resource: Resource;
  readonly namespace: string;
  readonly name?: string;
  readonly labelSelector?: string;
  /** Without its `-PROFILE`. Unset for labels, where each object goes by its own name. */
  readonly baseName?: string;
  /** True for the object's name. */
  readonly prefix: string | boolean;
  /** `optional` may be absent; `implied` may be forbidden as well, since the user never asked for it. */
  readonly need: 'required' | 'optional' | 'implied';
}

export type PlanContext = Pick<BootEnvironment, 'applicationName' | 'profiles'>;
type Entry = Partial<SourceSettings['sources'][number]>;

/** What to read, from lowest to highest. */
export function planSources(
  { configMaps, secrets }: ConfigSettings,
  app: PlanContext,
  namespace: string,
): PlannedSource[] {
  return [...plan(SECRETS, secrets, app, namespace), ...plan(CONFIG_MAPS, configMaps, app, namespace)];
}

export type Mount = SourceSettings['paths'][number];

/** What is mounted, from lowest to highest. */
export function planMounts({ configMaps, secrets }: ConfigSettings): Mount[] {
  return [
    ...(secrets.enabled ? secrets.paths : []).map((mount) => ({ ...mount, secret: true })),
    ...(configMaps.enabled ? configMaps.paths : []),
  ];
}

function plan(resource: Resource, settings: SourceSettings, app: PlanContext, ownNamespace: string): PlannedSource[] {
  if (!settings.enabled || !settings.enableApi) return [];
  const { name: topName, labels: topLabels, sources } = settings;
  const appName = app.applicationName ?? 'application';
  const entries: Entry[] = sources.length > 0 ? sources : [{ name: topName, labels: topLabels }];
  const planned = entries.flatMap((entry): PlannedSource[] => {
    const useName = entry.useNameAsPrefix ?? (sources.length > 0 && settings.useNameAsPrefix);
    const need = entry.optional ? 'optional' : 'required';
    const common = {
      resource,
      namespace: entry.namespace || settings.namespace || ownNamespace,
      prefix: entry.prefix || entry.explicitPrefix || useName,
    };
    const labels = entry.labels ?? (entry.name ? undefined : topLabels);
    const labelled = labels ? [{ ...common, labelSelector: labelSelector(labels), need } as const] : [];
    const named = entry.name ?? (labels ? undefined : topName);
    const baseName = named ?? (labels || resource === SECRETS ? undefined : appName);
    if (baseName === undefined) return labelled;

    const profiles =
      (entry.includeProfileSpecificSources ?? settings.includeProfileSpecificSources) ? app.profiles : [];
    const variants = profiles.map(
      (profile) => ({ ...common, baseName, name: `${baseName}-${profile}`, need: 'implied' }) as const,
    );
    const base = { ...common, baseName, name: baseName, need: named ? need : 'implied' } as const;
    // A profile or an app may have a name that no object can have.
    return [...[base, ...variants].filter(({ name }) => DNS_SUBDOMAIN.test(name)), ...labelled];
  });
  return [...new Map(planned.map((source) => [JSON.stringify(source), source])).values()];
}

export function describeSource({ resource, namespace, name, labelSelector }: PlannedSource): string {
  return name ? `${resource.kind} ${namespace}/${name}` : `${resource.kind} with ${labelSelector} in ${namespace}`;
}

/** The permissions that these settings need, for an app in `namespace`. */
export function configAccess(settings: ConfigSettings, app: PlanContext, namespace: string): Access[] {
  return planSources(settings, app, namespace).map(({ resource, namespace, name }) => ({
    resource,
    namespace,
    verbs: READ,
    names: name ? [name] : undefined,
  }));
}

/** What it takes to tell of a refused edit. The app works without. */
export function eventsAccess(settings: ConfigSettings, app: PlanContext, namespace: string): Access[] {
  const sources = settings.reload.enabled ? planSources(settings, app, namespace) : [];
  return sources.map((source) => eventAccess(source.namespace));
}
