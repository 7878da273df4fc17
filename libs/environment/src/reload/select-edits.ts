import { messageOf, NestCloudError, quote } from 'nest-cloud-kubernetes/core/internal';
import type { SourceUnit } from '../external-sources.js';
import type { PropertySource } from '../properties/property.js';

/** The layers of each unit, by its id. */
export type UnitLayers = ReadonlyMap<string, readonly PropertySource[]>;

export interface Refusal {
  readonly unit: SourceUnit;
  readonly error: unknown;
}

export interface Selection<T> {
  readonly layers: UnitLayers;
  /** What `attempt` gave for those layers. Unset if no edit is taken. */
  readonly outcome: T | undefined;
  readonly refusals: readonly Refusal[];
}

interface Edit {
  readonly unit: SourceUnit;
  readonly layers: readonly PropertySource[];
}

/**
 * Takes as many of the edited units as `attempt` accepts together; the others keep their last good layers. So a Secret is
 * rotated beside a broken ConfigMap, and a user and a password that are valid only together still come together.
 */
export async function selectEdits<T>(
  accepted: UnitLayers,
  units: readonly SourceUnit[],
  attempt: (layers: UnitLayers) => Promise<T>,
): Promise<Selection<T>> {
  const refusals: Refusal[] = [];
  const edits = editsOf(accepted, units, refusals);
  let taken: readonly Edit[] = [];
  let outcome: T | undefined;
  let error: unknown;
  const passes = async (some: readonly Edit[]): Promise<boolean> => {
    try {
      outcome = await attempt(withEdits(accepted, some));
      taken = some;
      return true;
    } catch (thrown) {
      error = thrown;
      return false;
    }
  };

  if (edits.length === 1) {
    if (!(await passes(edits))) refusals.push(...edits.map(({ unit }) => ({ unit, error })));
  } else if (edits.length > 1 && !(await passes(edits))) {
    for (const suspect of edits.toReversed()) if (await passes(edits.filter((edit) => edit !== suspect))) break;
    for (const edit of edits)
      if (!taken.includes(edit) && !(await passes([...taken, edit]))) refusals.push({ unit: edit.unit, error });
  }
  return { layers: withEdits(accepted, taken), outcome, refusals };
}

/** The units that differ from what was accepted, less those that cannot even be read. */
function editsOf(accepted: UnitLayers, units: readonly SourceUnit[], refusals: Refusal[]): Edit[] {
  const present = new Set(units.map(({ id }) => id));
  const deleted = [...accepted.keys()].filter((id) => !present.has(id)).map((id) => ({ id, layers: () => [] }));
  return [...units, ...deleted].flatMap((unit: SourceUnit) => {
    const before = accepted.get(unit.id) ?? [];
    try {
      const layers = unit.layers();
      if (layers.length === before.length && layers.every((layer, i) => layer === before[i])) return [];
      refuseDemotedFile(before, layers);
      return [{ unit, layers }];
    } catch (error) {
      refusals.push({ unit, error });
      return [];
    }
  });
}

/** A file that counted must not turn into one text value because another key was put beside it. */
function refuseDemotedFile(before: readonly PropertySource[], now: readonly PropertySource[]): void {
  const read = new Set(before.map(({ name }) => name));
  const demoted = now.flatMap(({ unreadFiles = [] }) => unreadFiles).find(({ name }) => read.has(name));
  if (!demoted) return;
  throw new NestCloudError(
    'CONFIG_INVALID',
    `${demoted.name} would no longer be read, since another file now stands beside it. ` +
      `Name it ${quote(demoted.readAs)}, or keep it in an object of its own.`,
  );
}

function withEdits(accepted: UnitLayers, edits: readonly Edit[]): UnitLayers {
  const merged = new Map([...accepted, ...edits.map(({ unit, layers }) => [unit.id, layers] as const)]);
  return new Map([...merged].filter(([, layers]) => layers.length > 0).sort(([a], [b]) => (a < b ? -1 : 1)));
}

export function reasonOf(refusals: readonly Refusal[]): string | undefined {
  return [...new Set(refusals.map(({ error }) => messageOf(error)))].join('\n') || undefined;
}
