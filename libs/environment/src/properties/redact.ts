import { escape } from 'node:querystring';
import type { Entry } from './layer.js';
import type { Snapshot } from './snapshot.js';

const MASK = '******';
// Anything shorter would blank out ordinary words and numbers, and so give itself away.
const MIN_LENGTH = 4;
// Most variables are no secrets, and the short ones are ports, switches and log levels.
const MIN_VARIABLE_LENGTH = 6;
const URL_PASSWORD = /:\/\/[^/\s:@]*:([^/\s@]+)@/;
// `JSON.parse` quotes a few characters on each side of a slip, which match no whole value.
const JSON_EXCERPT = /(?<=Unexpected token '[^]{1,2}', )(?:\.{3})?"[^]{1,40}"(?:\.{3})?(?= is not valid JSON)/g;

type Replacement = readonly [form: string, substitute: string];

const known = new WeakMap<Snapshot, readonly Replacement[]>();

/**
 * The text without the value of any Secret, or of any variable: a `secretKeyRef` may have set it, and nothing in the
 * process can tell. A variable's name stands in for its value, so that the text still says what went wrong.
 */
export function redact(snapshot: Snapshot, text: string): string {
  const replacements = known.get(snapshot) ?? snapshot.entries.flatMap(replacementsFor);
  known.set(snapshot, replacements);
  return replaceAll(text.replace(JSON_EXCERPT, MASK), replacements);
}

function replacementsFor({ source, property: { value, variable } }: Entry): Replacement[] {
  if (source.secret) return replacementsOf(value, MASK);
  return source.masked && value.length >= MIN_VARIABLE_LENGTH ? replacementsOf(value, `\${${variable}}`) : [];
}

/** For a message that is bound to quote settings, such as a validator's: `redact`, and any part of a Secret too. */
export function redactWithParts(snapshot: Snapshot, text: string, moreSecrets: readonly string[] = []): string {
  const secrets = snapshot.layers.filter(({ source }) => source.secret).flatMap(({ source }) => source.properties);
  const values = [...secrets.map(({ value }) => value), ...moreSecrets];
  // A name such as DB_PASSWORD must stay readable, although the password "password1" has a part of it.
  return redact(snapshot, text)
    .split(/(\b[A-Z][A-Z\d]*(?:_[A-Z\d]+)+\b)/)
    .map((piece, i) => (i % 2 === 1 && snapshot.find(piece).length > 0 ? piece : maskWithParts(piece, values)))
    .join('');
}

/** Masks the values, and each stretch of them in any letter case: a schema may quote a list's item, or a text's start. */
export function maskWithParts(text: string, values: readonly string[]): string {
  const masked = replaceAll(
    text,
    values.flatMap((value) => replacementsOf(value, MASK)),
  );
  const lowered = values.map((value) => value.toLowerCase());
  const characters = masked.split('');
  for (let end = MIN_VARIABLE_LENGTH; end <= masked.length; end++) {
    const stretch = masked.slice(end - MIN_VARIABLE_LENGTH, end).toLowerCase();
    if (lowered.some((value) => value.includes(stretch))) characters.fill('*', end - MIN_VARIABLE_LENGTH, end);
  }
  return characters.join('').replace(/\*{6,}/g, MASK);
}

/** A value, and the password if it is a URL with one; also as they would stand in a URL or in JSON. */
function replacementsOf(value: string, substitute: string): Replacement[] {
  return [value, URL_PASSWORD.exec(value)?.[1] ?? '']
    .filter((text) => text.length >= MIN_LENGTH)
    .flatMap((text) => [text, escape(text.replace(/\p{Surrogate}/gu, '')), JSON.stringify(text).slice(1, -1)])
    .map((form) => [form, substitute]);
}

/** The longest first. What has been put in is not searched again, since a variable's name may hold another's value. */
function replaceAll(text: string, replacements: readonly Replacement[]): string {
  const present = replacements.filter(([form]) => form !== '' && text.includes(form));
  const [longest, ...others] = present.sort(([a], [b]) => b.length - a.length);
  if (!longest) return text;
  return text
    .split(longest[0])
    .map((rest) => replaceAll(rest, others))
    .join(longest[1]);
}
