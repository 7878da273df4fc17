import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { compileFilter } from './parser.js';

const SERVICE = Object.freeze({
  metadata: { name: "it's-a", namespace: 'uat-1', labels: { tier: 'Web', 'app.kubernetes.io/name': 'shop' } },
  spec: {
    type: 'ClusterIP',
    ports: [
      { name: 'http', port: 80 },
      { name: 'admin', port: 81 },
    ],
  },
});

test.each([
  "metadata.name == 'it''s-a'",
  "metadata.labels['app.kubernetes.io/name'] eq \"shop\" AND not (spec.type ne 'ClusterIP')",
  "#root.metadata.labels.containsKey('tier') && !metadata.annotations.containsKey('x')",
  "metadata.labels['absent'] == null and metadata.labels['absent']?.startsWith('a') == null",
  "metadata.labels.get('tier').equalsIgnoreCase('WEB') || metadata.nothing.here",
  "(metadata.labels.absent ?: 'none') == 'none'",
  'metadata.annotations.isEmpty() and spec.externalIPs.size() == 0',
  'spec.ports[0].port >= 80 ? spec.ports.get(1).port lt 82 : false',
  "spec.ports.?[name == 'http' and #root.spec.type != null].size() == 1",
  'spec.ports.![port].contains(81)',
  "{'uat-1', 'uat-2'}.contains(getMetadata().getNamespace())",
  "metadata.namespace matches '(?i)UAT-\\d' and !(metadata.namespace matches 'uat')",
  "metadata.namespace.substring(0, 3).toUpperCase() + '!' == 'UAT!'",
  "metadata.constructor == null and metadata['__proto__'] == null and !metadata.containsKey('toString')",
])('%s holds', (text) => {
  expect(compileFilter(text)(SERVICE)).toBe(true);
});

test.each([
  ['T(java.lang.Runtime).getRuntime()', 1],
  ["new String('a')", 1],
  ['@bean.call()', 1],
  ['metadata.getClass()', 10],
  ["metadata.labels.put('a', 'b')", 17],
  ["metadata.name == 'a", 18],
  ['metadata.name ==', 17],
  ["metadata.name matches '('", 23],
  ["metadata.name matches 'a)|(b'", 23],
  ['metadata.name.startsWith()', 15],
  ['true false', 6],
  ['('.repeat(5000), 65],
])('%s is refused at its position', (text, position) => {
  expect(() => compileFilter(text)).toThrow(`filter is not valid at position ${position}:`);
});

test.each([
  'metadata.name',
  'metadata.absent.name == 1',
  'spec.ports[2] == null',
  "spec.ports['length'] == 2",
  'metadata.name.length == 6',
])('%s fails on the Service', (text) => {
  const filter = compileFilter(text);
  expect(() => filter(SERVICE)).toThrow();
});

test('logic binds as in SpEL', () => {
  const operand = fc.tuple(fc.boolean(), fc.boolean());
  fc.assert(
    fc.property(fc.array(fc.array(operand, { minLength: 1 }), { minLength: 1 }), fc.boolean(), (groups, inWords) => {
      const [or, and, not] = inWords ? [' or ', ' and ', 'not '] : ['||', '&&', '!'];
      const text = groups
        .map((group) => group.map(([negated, value]) => `${negated ? not : ''}${value}`).join(and))
        .join(or);
      return (
        compileFilter(text)(SERVICE) === groups.some((group) => group.every(([negated, value]) => negated !== value))
      );
    }),
    { seed: 8, numRuns: 300 },
  );
});

test('any text is refused with a position, or gives a boolean or an explained failure', () => {
  const piece = fc.constantFrom(
    ..."metadata spec .name .labels .ports .size() .constructor .contains( ?. [ ] .?[ .![ ( ) { } , 'a' ' 0 == < and ! ? : ?: + matches #root #this null true".split(
      ' ',
    ),
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 8 }), (pieces) => {
      try {
        expect(typeof compileFilter(pieces.join(' '))(SERVICE)).toBe('boolean');
      } catch (error: any) {
        expect(error.message).toMatch(/at position \d+|was needed|has no item|called on null/);
      }
    }),
    { seed: 9, numRuns: 5000 },
  );
});
