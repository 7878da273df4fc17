import { distance } from 'fastest-levenshtein';
import { NestCloudError, quote } from 'nest-cloud-kubernetes/core/internal';
import type { Bound } from '../binding/bind.js';
import { idOf, type Path, relax } from '../properties/key.js';
import { type Entry, lettersOf } from '../properties/layer.js';
import { depthBelow, isOfProcess, nameOf } from '../properties/property.js';
import { describeEntry, type Snapshot } from '../properties/snapshot.js';
import { nearestKey } from '../settings/stray-keys.js';

/** A definition, and what it took from a snapshot. */
export interface Claim {
  readonly prefix: string;
  /** Whether it is one of the package's own, which report their unknown keys themselves. */
  readonly isOwn: boolean;
  readonly bound: Bound<unknown>;
}

interface UnknownKey {
  readonly entry: Entry;
  readonly nearest: () => string;
}

const OURS = /^(nest|server|management|eureka|logging)\./;
const SLIP_DISTANCE = 2;
const MAX_WARNINGS = 50;

export interface UnknownKeyWarning {
  readonly message: string;
  readonly nearest: string;
}

/** Warnings of the keys under a `defineConfig` prefix that no schema knows. */
export function unknownKeyWarnings(claims: readonly Claim[]): UnknownKeyWarning[] {
  return unknownKeys(claims)
    .slice(0, MAX_WARNINGS)
    .map(({ entry, nearest }) => ({ entry, name: nearest() }))
    .filter(({ entry, name }) => !isOfProcess(entry.property) || isNear(entry.property.id, idOf(name)))
    .map(({ entry, name }) => ({
      nearest: name,
      message: `${describeEntry(entry)} is in no schema, so it has no effect. Did you mean ${name}?`,
    }));
}

/**
 * Throws for an edit that drops a key which a schema used, and adds one that none knows. The schema's default would
 * take over in silence, whether that is a slip or a rename meant for the next release.
 */
export function refuseSlip(
  before: { readonly snapshot: Snapshot; readonly claims: readonly Claim[] },
  after: { readonly snapshot: Snapshot; readonly claims: readonly Claim[] },
  edited: readonly Entry[],
): void {
  const isIn = (snapshot: Snapshot, { property, source }: Entry): boolean =>
    snapshot.find(nameOf(property)).some((entry) => entry.source.name === source.name);
  const added = new Set(edited.filter((entry) => !isIn(before.snapshot, entry) && isIn(after.snapshot, entry)));
  if (added.size === 0) return;
  const used = new Set(
    before.claims.flatMap(({ isOwn, bound }) => (isOwn ? [] : bound.leaves.map(({ cursor }) => keyOf(cursor)))),
  );
  const dropped = edited
    .filter((entry) => used.has(entry.property.id) && !isLaterItem(entry) && !isIn(after.snapshot, entry))
    .filter((entry) => before.snapshot.find(nameOf(entry.property))[0] === entry)
    // A key that has moved to another source, with its value, is not lost.
    .filter(({ property }) => after.snapshot.find(nameOf(property))[0]?.property.value !== property.value);
  const [first] = dropped;
  if (!first) return;

  const unknown = unknownKeys(after.claims).find(({ entry }) => added.has(entry));
  if (unknown) throw slip(first, unknown.entry, unknown.nearest());
  // The slip may be in the prefix, or in the indentation, and so put the key under no schema at all.
  const outside = [...added].filter((entry) => !after.claims.some((claim) => isUnder(claim, entry)));
  for (const entry of outside.slice(0, MAX_WARNINGS)) {
    const meant = dropped.slice(0, MAX_WARNINGS).find((old) => isMisplaced(old, entry));
    if (meant) throw slip(meant, entry, nameOf(meant.property));
  }
}

function slip(dropped: Entry, added: Entry, nearest: string): NestCloudError {
  return new NestCloudError(
    'CONFIG_INVALID',
    `The edit drops ${quote(nameOf(dropped.property))} and adds ${describeEntry(added)}, which is in no schema. ` +
      `Did you mean ${nearest}? To rename a key for the next release, keep both until that is rolled out.`,
  );
}

function unknownKeys(claims: readonly Claim[]): UnknownKey[] {
  const strays = new Map(
    claims.map((claim) => [claim, new Set(claim.bound.unused.map(({ cursor }) => keyOf(cursor)))]),
  );
  return claims
    .filter(({ isOwn }) => !isOwn)
    .flatMap(({ prefix, bound }) =>
      bound.unused.flatMap(({ path, cursor }) => {
        const { entry } = cursor;
        if (!entry || (prefix === '' && (OURS.test(entry.property.id) || isOfProcess(entry.property)))) return [];
        // `db` and `db.pool` may each have a schema.
        if (claims.some((other) => isUnder(other, entry) && !strays.get(other)?.has(keyOf(cursor)))) return [];
        return [{ entry, nearest: () => nearestKey(prefix, bound.shape, path) }];
      }),
    );
}

// A binding that an edit left alone still holds the entries of an earlier snapshot, so they are compared by name.
function keyOf({ entry }: { readonly entry: Entry | undefined }): string | undefined {
  return entry?.property.id;
}

function isUnder({ prefix }: Claim, { property }: Entry): boolean {
  return depthBelow(property, idOf(prefix)) >= 0;
}

/** A list that gets shorter has dropped no key. */
function isLaterItem({ property }: Entry): boolean {
  return property.path.some((part) => typeof part === 'number' && part > 0);
}

function isMisplaced({ property: old }: Entry, { property: added }: Entry): boolean {
  const lastOf = (path: Path): string => relax(path.at(-1) ?? '');
  return isNear(old.id, added.id) || (lastOf(old.path) === lastOf(added.path) && old.value === added.value);
}

function isNear(one: string, other: string): boolean {
  return distance(lettersOf(one), lettersOf(other)) <= SLIP_DISTANCE;
}
