import { NestCloudError, quote } from 'nest-cloud-kubernetes/core/internal';
import { splitList } from '../binding/convert.js';
import { idOf } from '../properties/key.js';
import { depthBelow, type PropertySource } from '../properties/property.js';
import type { Entry } from '../properties/layer.js';
import { describeEntry, type Snapshot } from '../properties/snapshot.js';
import { PROFILE_NAME } from './expression.js';

const ACTIVATING_KEY = /^nest\.profiles\.(active|include|default|group)(\.|$)/;

/** The active profiles, lowest first: `include`, then `active` and `kubernetes`; or else `default`. Groups are expanded. */
export function activeProfiles(snapshot: Snapshot, onKubernetes: boolean): string[] {
  const active = highestList(snapshot, 'nest.profiles.active');
  const platform = onKubernetes ? ['kubernetes'] : [];
  // Spring adds `kubernetes` after reading variables and arguments, and before reading files. Only files have lines.
  const isFromFile = itemsOf(snapshot, 'nest.profiles.active').at(-1)?.property.line !== undefined;
  const chosen = [
    ...namesIn(snapshot, itemsOf(snapshot, 'nest.profiles.include')),
    ...(isFromFile ? [...platform, ...active] : [...active, ...platform]),
  ];
  if (chosen.length === 0) chosen.push(...highestList(snapshot, 'nest.profiles.default'));
  if (chosen.length === 0) chosen.push('default');

  const profiles = new Set<string>();
  const add = (profile: string): void => {
    if (profiles.has(profile)) return;
    profiles.add(profile);
    highestList(snapshot, `nest.profiles.group.${profile}`).forEach(add);
  };
  chosen.forEach(add);
  return [...profiles];
}

/** A document that the profiles select cannot also select profiles. */
export function refuseActivationIn(source: PropertySource): void {
  const property = source.properties.find(({ id }) => ACTIVATING_KEY.test(id));
  if (!property) return;
  throw new NestCloudError(
    'PROFILE_INVALID',
    `${describeEntry({ property, source })} chooses profiles from a place that itself depends on a profile. ` +
      'Move it to application.yaml, and use nest.profiles.group to let one profile bring others.',
  );
}

function itemsOf(snapshot: Snapshot, key: string): Entry[] {
  const id = idOf(key);
  return snapshot.entries.filter(({ property }) => {
    const depth = depthBelow(property, id);
    return depth > 0 && property.path.slice(depth).every((part) => typeof part === 'number');
  });
}

function highestList(snapshot: Snapshot, key: string): string[] {
  const items = itemsOf(snapshot, key);
  return namesIn(
    snapshot,
    items.filter(({ source }) => source === items.at(-1)?.source),
  );
}

function namesIn(snapshot: Snapshot, entries: readonly Entry[]): string[] {
  return entries.flatMap((entry) => {
    const names = splitList(snapshot.valueOf(entry).text);
    const bad = names.find((name) => !PROFILE_NAME.test(name));
    if (bad === undefined) return names;
    throw new NestCloudError(
      'PROFILE_INVALID',
      `${describeEntry(entry)} names the profile ${quote(bad)}. Use letters and digits, with "-", "_", ".", "+" or "@" between them.`,
    );
  });
}
