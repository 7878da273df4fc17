import type { Verb } from 'nest-cloud-kubernetes/kubernetes/internal';
import type { Need } from './needs.js';

const VERB_ORDER: readonly Verb[] = ['get', 'list', 'watch', 'create', 'update'];

/** Rules that grant exactly what is needed, with nothing said twice. */
export function leastRules(needs: readonly Need[]): Need[] {
  const byObject = merge(
    needs.flatMap((need) => need.names?.map((name) => ({ ...need, names: [name] })) ?? need),
    ({ names }) => names,
  );
  const uncovered = byObject
    .map((need) => ({
      ...need,
      verbs: need.verbs.filter((verb) => !byObject.some((other) => covers(other, need, verb))),
    }))
    .filter(({ verbs }) => verbs.length > 0);
  return merge(uncovered, ({ names, verbs }) => [names === undefined, verbs]);
}

/** Whether another rule grants the verb in a wider scope. */
function covers(other: Need, need: Need, verb: Verb): boolean {
  return (
    other !== need &&
    other.resource === need.resource &&
    other.verbs.includes(verb) &&
    (other.namespace === undefined || other.namespace === need.namespace) &&
    (other.names === undefined || other.names[0] === need.names?.[0])
  );
}

/** Joins the rules for one resource in one namespace that are alike in `likeness`. */
function merge(needs: readonly Need[], likeness: (need: Need) => unknown): Need[] {
  const merged = new Map<string, Need>();
  for (const need of needs) {
    const key = JSON.stringify([need.resource.plural, need.namespace, likeness(need)]);
    const known = merged.get(key) ?? need;
    merged.set(key, {
      ...need,
      verbs: VERB_ORDER.filter((verb) => known.verbs.includes(verb) || need.verbs.includes(verb)),
      names: need.names && [...new Set([...(known.names ?? []), ...need.names])],
      users: [...new Set([...known.users, ...need.users])],
    });
  }
  return [...merged.values()];
}
