import { distance } from 'fastest-levenshtein';
import { type Log, quote } from 'nest-cloud-kubernetes/core/internal';
import type { Stray } from '../binding/binder.js';
import { keyOf, sourceOf } from '../binding/config-error.js';
import type { Shape } from '../binding/shape.js';
import { declaredShape } from '../binding/validate.js';
import { kebabCase, parseKey, type Path, relax, spell } from '../properties/key.js';
import type { Settings } from './define-settings.js';

const MAX_WARNINGS = 200;
const MAX_DEPTH = 8;

/** Warns, once each, of keys under a module's prefix that have no effect. */
export class StrayKeyReporter {
  readonly #warned = new Set<string>();

  constructor(private readonly log: Log) {}

  report(settings: Settings<unknown, unknown>, strays: readonly Stray[]): void {
    const { ignored = {}, elsewhere = [], shared } = settings.notes;
    for (const stray of strays) {
      const subject = `${quote(keyOf(settings.prefix, stray.path, stray.cursor))} (${sourceOf(stray.cursor)})`;
      if (this.#warned.has(subject) || this.#warned.size >= MAX_WARNINGS) continue;
      if (elsewhere.some((key) => isAtOrBelow(stray.path, key))) continue;
      const reason = Object.entries(ignored).find(([key]) => isAtOrBelow(stray.path, key))?.[1];
      if (!reason && shared) continue;
      this.#warned.add(subject);
      this.log.warn(
        reason
          ? `${subject} is ignored: ${reason}`
          : `${subject} is not a setting. Did you mean ${nearest(settings, stray.path)}?`,
      );
    }
  }
}

function letters(path: Path): string {
  return path.map(relax).join('').replaceAll('.', '');
}

function isAtOrBelow(path: Path, key: string): boolean {
  return path.some((_, i) => letters(path.slice(0, i + 1)) === letters([key]));
}

function nearest({ prefix, schema, notes }: Settings<unknown, unknown>, path: Path): string {
  const elsewhere = (notes.elsewhere ?? []).map((key) => [key, ...path.slice(1)]);
  return nearestKey(prefix, declaredShape(schema), path, elsewhere);
}

/** The key of the shape that is spelt most like `path`. */
export function nearestKey(prefix: string, shape: Shape | undefined, path: Path, elsewhere: Path[] = []): string {
  const written = letters(path).slice(0, 200);
  const ranked = [...(shape ? keysOf(shape, path) : []), ...elsewhere].map((key) => ({
    key,
    cost: distance(letters(key), written),
  }));
  return spell([...parseKey(prefix), ...(ranked.sort((a, b) => a.cost - b.cost)[0]?.key ?? [])]);
}

/** The keys that a shape takes. Where it takes any name or index, that of `like` stands in. */
function keysOf(shape: Shape, like: Path, depthLeft = Math.min(like.length + 3, MAX_DEPTH)): Path[] {
  // A schema may hold itself.
  if (depthLeft === 0) return [[]];
  const [part, ...rest] = like;
  const keys = [...shape.fields.values()].flatMap((field) =>
    keysOf(field.shape, rest, depthLeft - 1).map((key) => [kebabCase(field.name), ...key]),
  );
  const members = shape.wants('array') ? shape.item(0) : shape.values;
  if (members && part !== undefined) keys.push(...keysOf(members, rest, depthLeft - 1).map((key) => [part, ...key]));
  return keys.length > 0 ? keys : [[]];
}
