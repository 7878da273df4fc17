import { spell } from './key.js';
import type { Entry } from './property-index.js';
import type { Snapshot } from './snapshot.js';

/** The keys, as they are written, whose resolved values differ. */
export function changedKeys(before: Snapshot, after: Snapshot): string[] {
  const [old, next] = [before, after].map((snapshot) => new Set(snapshot.entries.map((entry) => entry.property)));
  const keys = new Set<string>();
  // A source that was not edited keeps its properties, and only a placeholder can make one of those change.
  for (const { property } of before.entries) if (!next?.has(property)) keys.add(spell(property.path));
  for (const { property } of after.entries) {
    if (!old?.has(property) || property.value.includes('${')) keys.add(spell(property.path));
  }
  return [...keys]
    .filter((key) => comparable(before, before.find(key)[0]) !== comparable(after, after.find(key)[0]))
    .sort();
}

function comparable(snapshot: Snapshot, entry: Entry | undefined): string | undefined {
  try {
    return entry && snapshot.valueOf(entry).text;
  } catch {
    // Such as a shell script, whose `${...}` are not ours.
    return entry?.property.value;
  }
}
