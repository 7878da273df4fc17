import type { V1ConfigMap } from '@kubernetes/client-node';
import { NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import { type Mirrored, SECRETS } from 'nest-cloud-kubernetes/kubernetes/internal';
import type { KeyData, KeySet } from './key-layers.js';
import { describeSource, type PlannedSource } from './plan.js';

/** What is kept of a ConfigMap or a Secret. */
export interface DataObject extends Mirrored {
  readonly name: string;
  readonly uid: string | undefined;
  readonly immutable: boolean;
  readonly data: KeyData;
}

export function dataObjectOf({ metadata, data, binaryData, immutable }: V1ConfigMap, isSecret: boolean): DataObject {
  const entries = (map: Record<string, string> | undefined, isBase64: boolean): [string, string | Buffer][] =>
    Object.entries(map ?? {}).map(([key, value]) => [
      key,
      isBase64 ? Buffer.from(String(value ?? ''), 'base64') : String(value ?? ''),
    ]);
  return {
    name: metadata?.name ?? '',
    uid: metadata?.uid,
    immutable: immutable === true,
    resourceVersion: metadata?.resourceVersion,
    data: new Map([...entries(data, isSecret), ...entries(binaryData, true)]),
  };
}

export function keySetOf(plan: PlannedSource, { name, data }: Pick<DataObject, 'name' | 'data'>): KeySet {
  const { resource, namespace, baseName, prefix } = plan;
  const secret = resource === SECRETS;
  return {
    title: `${resource.kind} ${namespace}/${name}`,
    data,
    baseName,
    prefix: prefix === true ? (baseName ?? name) : prefix || undefined,
    secret,
    literal: secret,
    chomp: secret,
  };
}

export function missingSource(plan: PlannedSource): NestCloudError {
  return new NestCloudError(
    'CONFIG_SOURCE_MISSING',
    `There is no ${describeSource(plan)}. Create it, or mark the source as optional.`,
  );
}
