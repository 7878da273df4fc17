import { escape } from 'node:querystring';
import type { Snapshot } from './snapshot.js';

// Anything shorter would blank out ordinary words and numbers, and so give itself away.
const MIN_LENGTH = 4;

/** Masks the values of Secrets, also as they would stand in a URL or in JSON. */
export function redact(snapshot: Snapshot, text: string): string {
  const forms = snapshot.entries
    .filter(({ source, property }) => source.secret && property.value.length >= MIN_LENGTH)
    .flatMap(({ property: { value } }) => [
      value,
      escape(value.replace(/\p{Surrogate}/gu, '')),
      JSON.stringify(value).slice(1, -1),
    ])
    .sort((a, b) => b.length - a.length);
  return forms.reduce((masked, form) => masked.replaceAll(form, '******'), text);
}
