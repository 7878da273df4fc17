import { NestCloudError, quote } from 'nest-cloud-kubernetes/core/internal';
import { splitList } from '../binding/convert.js';
import { idOf } from '../properties/key.js';
import type { Entry, Layer } from '../properties/layer.js';
import { depthBelow, isOfProcess, nameOf } from '../properties/property.js';
import { describeEntry, type Snapshot } from '../properties/snapshot.js';

/** Node has read these before any ConfigMap can be fetched. */
const READ_AT_START = ['NODE_OPTIONS', 'NODE_EXTRA_CA_CERTS', 'NODE_ENV', 'UV_THREADPOOL_SIZE'];

/** What the sources hold that will not have the effect which its author meant. */
export function sourceWarnings(snapshot: Snapshot): string[] {
  const { layers } = snapshot;
  const external = layers.filter(({ source }) => source.isExternal);
  return [
    ...layers.flatMap(({ source }) => source.warnings ?? []),
    ...external.flatMap((layer, i) => hiddenSecrets(layer, external.slice(i + 1))),
    ...external.flatMap((layer) => hiddenByVariables(layer, snapshot)),
    ...READ_AT_START.flatMap((name) => tooLate(name, snapshot)),
  ];
}

function hiddenSecrets({ source, entries }: Layer, above: readonly Layer[]): string[] {
  if (!source.secret || !source.literal) return [];
  const plain = above.filter((layer) => !layer.source.secret);
  return entries.flatMap((secret) =>
    plain
      .filter((layer) => secret.property.variable !== undefined || layer.mayHold(secret.property.id))
      .flatMap((layer) => layer.namesakeOf(secret.property) ?? [])
      .filter(({ property }) => property.value !== secret.property.value && !property.value.includes('${'))
      .map((entry) => `${describeEntry(entry)} overrides ${describeEntry(secret)}. Remove one of the two.`),
  );
}

/** `envFrom` used to beat an image's `ENV PORT=3000`. Read from the API, the same ConfigMap does not. */
function hiddenByVariables({ source, entries }: Layer, snapshot: Snapshot): string[] {
  return (source.isFlat ? entries : [])
    .filter(({ property: { variable, value } }) => {
      const own = variable === undefined ? undefined : snapshot.processVariable(variable);
      return own !== undefined && own !== value;
    })
    .map(
      (entry) =>
        `${describeEntry(entry)} has no effect, because the variable ${entry.property.variable} has another value. ` +
        "Remove that from the pod's env and envFrom, or from the image.",
    );
}

function tooLate(name: string, snapshot: Snapshot): string[] {
  const [entry] = snapshot.find(name);
  if (!entry?.source.isExternal) return [];
  return [
    `${describeEntry(entry)} comes too late for Node and for code that reads it on import. Set it in the pod's env.`,
  ];
}

/** With `envFrom`, NEST_PROFILES_ACTIVE in a ConfigMap chose the profiles. They are fixed before it can be fetched. */
export function refuseLateProfiles(snapshot: Snapshot, profiles: readonly string[]): void {
  const [entry] = snapshot.find('nest.profiles.active');
  if (!entry?.source.isExternal || entry.property.variable === undefined) return;
  if (splitList(entry.property.value).every((profile) => profiles.includes(profile))) return;
  throw new NestCloudError(
    'PROFILE_INVALID',
    `${describeEntry(entry)} cannot choose the profiles, which decide what is read. Set it in the pod's env.`,
  );
}

/** Throws if a file that is not read holds a key under the prefix which nothing else sets: a default would stand in. */
export function refuseUnreadKeys(snapshot: Snapshot, prefix: string): void {
  const id = idOf(prefix);
  for (const { name, readAs, properties } of snapshot.layers.flatMap(({ source }) => source.unreadFiles ?? [])) {
    const lost = properties.find((each) => depthBelow(each, id) > 0 && snapshot.find(nameOf(each)).length === 0);
    if (!lost) continue;
    throw new NestCloudError(
      'CONFIG_INVALID',
      `${name} sets ${quote(nameOf(lost))}, but is not read, since another file stands beside it. ` +
        `Name it ${quote(readAs)}, or keep it in an object of its own.`,
    );
  }
}

/** What `envFrom` would have made of the sources: each plain key and each line of an env file, unless the pod sets it. */
export function sourceVariables(snapshot: Snapshot): Map<string, Entry> {
  const entries = snapshot.layers
    .filter(({ source }) => source.isExternal && source.isFlat)
    .flatMap((layer) => layer.entries)
    .filter(({ property }) => !isOfProcess(property) && !property.value.includes('\0'));
  const named = entries.map((entry) => [entry.property.variable ?? nameOf(entry.property), entry] as const);
  return new Map(named.filter(([name]) => snapshot.processVariable(name) === undefined));
}
