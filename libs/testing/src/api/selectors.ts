import type { Manifest } from '../store/manifest.js';
import type { ApiRequest } from './api-request.js';
import { Refusal } from './status.js';

export type Selector = (object: Manifest) => boolean;

const NAME = String.raw`[A-Za-z0-9](?:[\w.-]{0,61}[A-Za-z0-9])?`;
const KEY = String.raw`((?:[a-z0-9.-]{1,253}/)?${NAME})`;
const VALUE = new RegExp(`^(?:${NAME})?$`);
const EXISTENCE = new RegExp(String.raw`^(!?)\s*${KEY}$`);
const EQUALITY = new RegExp(String.raw`^${KEY}\s*(==?|!=)([^,]*)$`);
const MEMBERSHIP = new RegExp(String.raw`^${KEY}\s+(in|notin)\s*\((.*)\)$`);
const COMMA_OUTSIDE_PARENTHESES = /,(?![^(]*\))/;
const FIELD_TERM = /^(.*?)(!=|==?)(.*)$/;

/** What a list or watch asks for: its namespace, labels and fields. */
export function selectorOf({ namespace, query: { labelSelector, fieldSelector } }: ApiRequest): Selector {
  const terms = [
    ...(fieldSelector ? fieldSelector.split(',').map(fieldTerm) : []),
    ...(labelSelector?.trim() ? labelSelector.split(COMMA_OUTSIDE_PARENTHESES).map(labelTerm) : []),
  ];
  if (namespace !== undefined) terms.push(({ metadata }) => metadata.namespace === namespace);
  return (object) => terms.every((term) => term(object));
}

function labelTerm(text: string): Selector {
  const term = text.trim();
  const [, negation, present] = EXISTENCE.exec(term) ?? [];
  if (present) return (object) => (labelOf(object, present) === undefined) === (negation === '!');

  const [, key, operator, list = ''] = EQUALITY.exec(term) ?? MEMBERSHIP.exec(term) ?? [];
  const values: unknown[] = list.split(',').map((value) => value.trim());
  if (!key || !values.every((value) => VALUE.test(String(value)))) {
    throw new Refusal(400, `unable to parse requirement: ${JSON.stringify(term)}`);
  }
  const wanted = operator !== '!=' && operator !== 'notin';
  return (object) => values.includes(labelOf(object, key)) === wanted;
}

function labelOf({ metadata: { labels } }: Manifest, key: string): string | undefined {
  return labels && Object.hasOwn(labels, key) ? labels[key] : undefined;
}

function fieldTerm(term: string): Selector {
  const [, field, operator, value] = FIELD_TERM.exec(term) ?? [];
  if (field === undefined) throw new Refusal(400, `invalid selector: '${term}'; can't understand '${term}'`);
  if (field !== 'metadata.name' && field !== 'metadata.namespace') {
    throw new Refusal(400, `field label not supported: ${field}`);
  }
  const property = field === 'metadata.name' ? 'name' : 'namespace';
  return ({ metadata }) => ((metadata[property] ?? '') === value) === (operator !== '!=');
}
