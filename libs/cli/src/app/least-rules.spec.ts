import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { CONFIG_MAPS, LEASES, type Verb } from 'nest-cloud-kubernetes/kubernetes/internal';
import { leastRules } from './least-rules.js';
import type { Need } from './needs.js';

const VERBS: Verb[] = ['get', 'list', 'update'];
const need = fc.record({
  resource: fc.constantFrom(CONFIG_MAPS, LEASES),
  namespace: fc.constantFrom('a', 'b', undefined),
  names: fc.option(fc.subarray(['x', 'y', 'z'], { minLength: 1 }), { nil: undefined }),
  verbs: fc.subarray(VERBS, { minLength: 1 }),
  users: fc.constant([]),
});

function granted(rules: readonly Need[]) {
  const requests = rules.flatMap(({ resource, namespace, names = ['x', 'y', 'z', 'other'], verbs }) =>
    (namespace ? [namespace] : ['a', 'b', 'other']).flatMap((scope) =>
      names.flatMap((name) => verbs.map((verb) => `${verb} ${resource.plural} ${scope}/${name}`)),
    ),
  );
  return new Set(requests);
}

test('the rules grant exactly what is needed, and none can be left out', () => {
  const property = fc.property(fc.array(need), (needs) => {
    const rules = leastRules(needs);
    expect(granted(rules)).toEqual(granted(needs));
    for (const rule of rules)
      expect(granted(rules.filter((other) => other !== rule)).size).toBeLessThan(granted(needs).size);
  });
  fc.assert(property, { seed: 6, numRuns: 300 });
});
