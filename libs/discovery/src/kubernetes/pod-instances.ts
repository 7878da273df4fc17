import { isDeepStrictEqual } from 'node:util';
import { createInstance, type ServiceInstance } from 'nest-cloud-kubernetes/core/internal';
import { isSecure, type Port } from '../ports.js';
import type { DiscoverySettings } from '../settings.js';
import { metadataOf } from './metadata.js';
import type { ServiceRecord } from './service-record.js';
import type { SliceRecord } from './slice-record.js';
import type { PodRecord } from './watches.js';

/** The instances of one slice, and all that they were made from. */
export interface SliceInstances {
  readonly service: ServiceRecord;
  readonly slice: SliceRecord;
  readonly port: Port;
  readonly pods: readonly (PodRecord | undefined)[] | undefined;
  readonly instances: readonly ServiceInstance[];
}

export type SliceInput = Omit<SliceInstances, 'instances'>;

/** Builds only the slices whose input has changed, and in those keeps each instance that is as it was. */
export function buildSlices(
  inputs: readonly SliceInput[],
  previous: readonly SliceInstances[],
  settings: DiscoverySettings,
): SliceInstances[] {
  if (previous.length === 0) return inputs.map((input) => build(input, settings));
  const byName = new Map(previous.map((built) => [`${built.slice.namespace}/${built.slice.name}`, built]));
  return inputs.map((input) => {
    const old = byName.get(`${input.slice.namespace}/${input.slice.name}`);
    return old && isSameInput(old, input) ? old : build(input, settings, old);
  });
}

function isSameInput(a: SliceInput, b: SliceInput): boolean {
  return (
    a.slice === b.slice &&
    a.service === b.service &&
    a.port.number === b.port.number &&
    (a.pods ?? []).every((pod, i) => pod === b.pods?.[i])
  );
}

function build(
  { service, slice, port, pods }: SliceInput,
  settings: DiscoverySettings,
  old?: SliceInstances,
): SliceInstances {
  const known = old && new Map(old.instances.map((instance) => [instance.host, instance]));
  const secure = service.secured ?? isSecure(port, settings.knownSecurePorts);
  const shared = metadataOf(service, slice.ports, settings.metadata);
  const instances = slice.endpoints.map(
    ({ instanceId, host, ready, terminating, podName, nodeName, zone, hints }, i) => {
      const pod = pods?.[i];
      const instance = createInstance({
        instanceId,
        serviceId: service.name,
        namespace: service.namespace,
        host,
        port: port.number,
        secure,
        metadata: pod ? metadataOf(service, slice.ports, settings.metadata, pod) : shared,
        ready,
        terminating,
        podName,
        nodeName,
        zone,
        hints,
        podMetadata: pod && Object.freeze({ labels: pod.labels, annotations: pod.annotations }),
      });
      return sameOrNew(known?.get(host), instance);
    },
  );
  slice.endpoints = instances;
  return { service, slice, port, pods, instances };
}

export function sameOrNew(known: ServiceInstance | undefined, instance: ServiceInstance): ServiceInstance {
  return known && isDeepStrictEqual(known, instance) ? known : instance;
}

/**
 * The ready instances, each once, since an endpoint may stand in two slices while it moves. Only if there are none,
 * those that are terminating but still serve, as kube-proxy does. With `node`, the pods of other nodes do not count.
 */
export function usableInstances(
  slices: readonly SliceInstances[],
  unready: 'never' | 'last' | 'if-no-other',
  node: string | undefined,
): readonly ServiceInstance[] {
  const chosen: ServiceInstance[] = [];
  const seen = new Set<string>();
  const take = (isWanted: (instance: ServiceInstance) => boolean): void => {
    for (const { instances } of slices) {
      for (const instance of instances) {
        if (node !== undefined && instance.nodeName !== node) continue;
        if (!isWanted(instance) || seen.has(instance.uri) || seen.has(instance.instanceId)) continue;
        seen.add(instance.uri).add(instance.instanceId);
        chosen.push(instance);
      }
    }
  };
  take((instance) => instance.ready);
  if (chosen.length === 0) take((instance) => instance.terminating);
  if (unready === 'last' || (unready === 'if-no-other' && chosen.length === 0))
    take((instance) => !instance.terminating);
  const [only] = slices;
  return slices.length === 1 && only?.instances.every((instance, i) => instance === chosen[i])
    ? only.instances
    : chosen;
}
