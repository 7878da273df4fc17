import type { PodMetadata } from 'nest-cloud-kubernetes/core/internal';
import type { Port } from '../ports.js';
import type { DiscoverySettings } from '../settings.js';

export type Strings = Readonly<Record<string, string>>;

interface Described {
  readonly namespace: string;
  readonly type: string;
  readonly labels: Strings | undefined;
  readonly annotations: Strings | undefined;
}

/** That annotation is a copy of the whole manifest, and may hold anything. */
export function withoutLastApplied(annotations: Strings | undefined): Strings | undefined {
  if (!annotations) return undefined;
  const { 'kubectl.kubernetes.io/last-applied-configuration': _, ...others } = annotations;
  return others;
}

/** An instance's `metadata`. Later entries win, so a label cannot pose as the namespace or a port. */
export function metadataOf(
  service: Described,
  ports: readonly Port[],
  options: DiscoverySettings['metadata'],
  pod?: PodMetadata,
): Strings {
  const pairs: [string, string][] = [];
  const add = (prefix: string, entries: Strings | undefined): void => {
    for (const key in entries) pairs.push([prefix + key, String(entries[key])]);
  };
  if (options.addLabels) add(options.labelsPrefix, service.labels);
  if (options.addAnnotations) add(options.annotationsPrefix, service.annotations);
  add(options.labelsPrefix, pod?.labels);
  add(options.annotationsPrefix, pod?.annotations);
  if (options.addPorts)
    for (const { name, number } of ports) pairs.push([options.portsPrefix + (name || '<unset>'), String(number)]);
  pairs.push(['k8s_namespace', service.namespace], ['type', service.type]);
  return Object.fromEntries(pairs);
}
