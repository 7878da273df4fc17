import { type ErrorCode, NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import { kebabCase, parseKey, type Path, spell } from '../properties/key.js';
import { isOfProcess, nameOf } from '../properties/property.js';
import { describePlace } from '../properties/property-index.js';
import { maskWithParts } from '../properties/redact.js';
import type { Binder, Leaf, Problem } from './binder.js';
import type { Cursor } from './cursor.js';
import type { Issue } from './validate.js';

const MAX_LISTED = 50;
const MAX_LINE_LENGTH = 600;

/** Settings that do not fit a schema. */
export class BindingError extends NestCloudError {
  readonly #unset: readonly string[] | undefined;

  constructor(code: ErrorCode, message: string, unset: readonly string[] | undefined) {
    super(code, message);
    this.name = NestCloudError.name;
    this.#unset = unset;
  }

  /** The keys that it misses, if that is all that is wrong, so that another source could mend it. '' is any key. */
  get unset(): readonly string[] | undefined {
    return this.#unset;
  }
}

/** Lists each bad key with its source. It never holds a value from a Secret. */
export function configError(prefix: string, binder: Binder, issues: readonly Issue[]): NestCloudError {
  // Where a text could not be converted, the schema would only add that the value is missing.
  const explained = new Set(binder.problems.map(({ path }) => spell(path)));
  const fresh = issues.filter(({ path }) => !explained.has(spell(path)));
  const variables = binder.snapshot.variablesIn(unwrittenText(binder.leaves));
  const lines = [
    ...binder.problems.slice(0, MAX_LISTED).map((problem) => describeProblem(prefix, problem)),
    ...fresh.slice(0, MAX_LISTED).map((issue) => describeIssue(prefix, issue, binder.leaves, variables)),
  ].map((line) => `\n  - ${line.replace(/\s+/g, ' ').slice(0, MAX_LINE_LENGTH)}`);
  const more = binder.problems.length + fresh.length - lines.length;
  if (more > 0) lines.push(`\n  and ${more} more`);
  const message = `The settings${prefix && ` under ${prefix}`} are not valid:${lines.join('')}`;
  const isSet = ({ path }: Issue): boolean =>
    binder.leaves.some((leaf) => leaf.path.every((part, i) => part === path[i]));
  const isOnlyUnset = binder.problems.every(({ code }) => code === 'PLACEHOLDER_UNRESOLVED') && !fresh.some(isSet);
  const unset = [...binder.problems.map(() => ''), ...fresh.map(({ path }) => keyOf(prefix, path))];
  return new BindingError(binder.problems[0]?.code ?? 'CONFIG_INVALID', message, isOnlyUnset ? unset : undefined);
}

export function sourceOf({ entry }: Cursor): string {
  return entry ? describePlace(entry) : 'module options';
}

/** The key as it was written, or else as it would be. */
export function keyOf(prefix: string, path: Path, cursor?: Cursor): string {
  const property = cursor?.entry?.property;
  if (property && !isOfProcess(property)) return nameOf(property);
  return spell([...parseKey(prefix), ...path.map((part) => (typeof part === 'number' ? part : kebabCase(part)))]);
}

function describeProblem(prefix: string, { path, cursor, text, code }: Problem): string {
  // A problem with a code is a placeholder's, whose message names the key already.
  return code ? text : `${keyOf(prefix, path, cursor)} (${sourceOf(cursor)}): ${text}`;
}

function describeIssue(
  prefix: string,
  { path, message }: Issue,
  leaves: readonly Leaf[],
  variables: readonly string[],
): string {
  const related = leaves.filter((leaf) => leaf.path.every((part, i) => i >= path.length || part === path[i]));
  const own = related.find((leaf) => leaf.path.length <= path.length);
  const sources = [...new Set(related.map((leaf) => sourceOf(leaf.cursor)))].slice(0, 3).join('; ') || 'not set';
  // Schemas quote what they refuse, in any form, and a group's rule may quote another member than the one it blames.
  const secrets = leaves.filter((leaf) => leaf.secret);
  const mayLeak = secrets.some((leaf) => related.includes(leaf) || quotes(message, leaf.text));
  const text = mayLeak
    ? 'refused by the schema, whose message is withheld since it may show a Secret'
    : maskWithParts(message.slice(0, MAX_LINE_LENGTH), variables);
  return `${keyOf(prefix, path, own?.cursor)} (${sources}): ${text}`;
}

/** The values that a variable gave, itself or through a placeholder. A `secretKeyRef` may have set it. */
function unwrittenText(leaves: readonly Leaf[]): string {
  return leaves
    .filter(({ cursor, text }) => cursor.isVariable || (cursor.entry && text !== cursor.entry.property.value))
    .map(({ text }) => String(text))
    .join('\n');
}

function quotes(message: string, value: unknown): boolean {
  const text = String(value).trim().toLowerCase();
  return text !== '' && [text, JSON.stringify(text).slice(1, -1)].some((form) => message.toLowerCase().includes(form));
}
