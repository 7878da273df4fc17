import type { Entry } from './layer.js';
import { isOfProcess, nameOf } from './property.js';
import { type Place, placeOf } from './property-index.js';
import type { Snapshot } from './snapshot.js';

export interface Origin extends Place {
  /** Whether the value is a Secret's, or made from one. */
  readonly secret: boolean;
  /** The other places that set the key, from highest to lowest. */
  readonly overrides: readonly Place[];
}

export function originOf(snapshot: Snapshot, key: string): Origin | undefined {
  const [winner, ...overridden] = snapshot.find(key);
  return winner && { ...placeOf(winner), secret: isSecret(snapshot, winner), overrides: overridden.map(placeOf) };
}

/** Variables are left out: most are no settings at all, and one that overrides a key is found under that key. */
export function keysOf(snapshot: Snapshot): string[] {
  const spellings = new Map<string, string>();
  for (const { property } of snapshot.entries)
    if (!isOfProcess(property)) spellings.set(property.variable ?? property.id, nameOf(property));
  return [...spellings.values()].filter((key) => snapshot.find(key).length > 0).sort();
}

function isSecret(snapshot: Snapshot, entry: Entry): boolean {
  try {
    return snapshot.valueOf(entry).secret;
  } catch {
    return entry.source.secret ?? false;
  }
}
