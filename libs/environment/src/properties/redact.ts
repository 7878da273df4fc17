import { escape } from 'node:querystring';
import type { Snapshot } from './snapshot.js';

// Anything shorter would blank out ordinary words and numbers, and so give itself away.
const MIN_LENGTH = 4;

/** The text without any Secret's value. */
export function redact(snapshot: Snapshot, text: string): string {
  const secrets = snapshot.entries.filter(({ source }) => source.secret).map(({ property }) => property.value);
  return mask(text, secrets);
}

/** Masks the values, also as they would stand in a URL or in JSON. */
export function mask(text: string, values: readonly string[]): string {
  const forms = values
    .filter((value) => value.length >= MIN_LENGTH)
    .flatMap((value) => [value, escape(value.replace(/\p{Surrogate}/gu, '')), JSON.stringify(value).slice(1, -1)])
    .sort((a, b) => b.length - a.length);
  return forms.reduce((masked, form) => masked.replaceAll(form, '******'), text);
}
