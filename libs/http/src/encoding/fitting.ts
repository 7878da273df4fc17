import type { StandardSchemaV1 } from '@standard-schema/spec';
import { isUnsafeDigits, isWholeNumber, parseJson } from './json.js';
import { type Check, keysOf, type Outcome } from './validation.js';

// The wire says less than a type does: JSON has no bigint, and Express sends `12` and `'12'` alike. The schema decides.

export type Fit = Outcome & { readonly remedy?: string };

const UNSAFE_NUMBER =
  'A whole number beyond 2^53 would be rounded. Have the schema take a bigint or a string there, or coerce it to a number.';

/** What Zod, Valibot and ArkType add to an issue. The last two are the issues of a union's alternatives. */
interface Issue extends StandardSchemaV1.Issue {
  readonly expected?: unknown;
  readonly errors?: unknown;
  readonly issues?: unknown;
}

interface Place {
  readonly holder: Record<PropertyKey, unknown>;
  readonly key: PropertyKey;
  readonly wantsBigint: boolean;
}

/** Checks parsed JSON, in which each whole number that the schema wants as a bigint becomes one. */
export async function fitValue(check: Check, value: unknown): Promise<Fit> {
  const root = { value };
  for (;;) {
    const outcome = await check(root.value);
    if (!outcome.issues) return outcome;
    const places = placesOf(outcome.issues, root, ['value']);
    const wanted = places.filter(({ holder, key, wantsBigint }) => wantsBigint && isWholeNumber(holder[key]));
    for (const { holder, key } of wanted) holder[key] = BigInt(holder[key] as string);
    if (wanted.length > 0) continue;
    const isUnsafe = places.some(({ holder, key }) => isUnsafeDigits(holder[key]));
    return { issues: outcome.issues, remedy: isUnsafe ? UNSAFE_NUMBER : undefined };
  }
}

/** A text stays one if the schema takes it as one. Else it is what it spells. */
export async function fitText(check: Check, text: string): Promise<Fit> {
  const asText = await fitValue(check, text);
  // `z.coerce.boolean()` takes the text 'false' too, and makes `true` of it.
  if (!asText.issues && !(text === 'false' && asText.value === true)) return asText;
  let spelt: unknown;
  try {
    spelt = parseJson(text);
  } catch {
    return asText;
  }
  return fitValue(check, spelt);
}

/** Express sends `undefined` and `null` alike. */
export async function fitNothing(check: Check): Promise<Fit> {
  const asUndefined = await check(undefined);
  return asUndefined.issues ? check(null) : asUndefined;
}

function placesOf(issues: readonly Issue[], root: Place['holder'], above: readonly PropertyKey[]): Place[] {
  return Array.from(issues).flatMap((issue) => {
    const keys = [...above, ...keysOf(issue)];
    const inner = issue.errors ?? issue.issues;
    const below = Array.isArray(inner) ? placesOf(Array.from(inner as Issue[][]).flat(), root, keys) : [];
    const holder = keys
      .slice(0, -1)
      .reduce<unknown>((value, key) => (value as Place['holder'] | undefined)?.[key], root);
    if (typeof holder !== 'object' || holder === null) return below;
    const wantsBigint = typeof issue.expected === 'string' && /\bbigint\b/.test(issue.expected);
    return [{ holder: holder as Place['holder'], key: keys.at(-1)!, wantsBigint }, ...below];
  });
}
