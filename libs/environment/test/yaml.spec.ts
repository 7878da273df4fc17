import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import * as v from 'valibot';
import { z } from 'zod';
import { parseDocuments } from '../src/formats/documents.js';
import { environmentOf, fromYaml } from './support.js';

test('a bracket may close at the indentation of its key, and texts that hold such lines stay whole', async () => {
  const environment = await fromYaml(
    ['shop:', '  tags: [', '    a,', '  ]', '  script: |', '    f() {', '    }', '  size: { x: " ]",', '  }'].join(
      '\n',
    ),
  );
  expect(environment.get('shop', z.unknown())).toEqual({ tags: ['a'], script: 'f() {\n}\n', size: { x: ' ]' } });
  expect(environment.origin('shop.size.x')?.line).toBe(8);
});

test('pasted JSON reads the same under a key, and unchanged in a block text beside it', () => {
  const word = fc.stringMatching(/^[ \]}a-z]{1,4}$/);
  const list = fc.array(word, { minLength: 1, maxLength: 3 });
  const map = fc.dictionary(fc.stringMatching(/^k[a-z]{1,3}$/), list, { minKeys: 1, maxKeys: 3 });
  fc.assert(
    fc.property(map, (value) => {
      const json = JSON.stringify(value, null, 2);
      const text = `text: |-\n${json.replace(/^/gm, '  ')}\nmap: ${json}\n`;
      const [{ properties }] = parseDocuments({ name: 'f', text }, 'yaml');
      expect(properties.map((property) => property.value)).toEqual([json, ...Object.values(value).flat()]);
    }),
    { seed: 3, numRuns: 200 },
  );
});

test.each([
  ['a: [\n  1\n]\nb: x\n}', /line 5: this is not valid YAML/],
  ['a: 1\npassword: !!hunter2', /line 2: a value that starts with "!" needs quotes\.$/],
  ['a: 1\npassword: !hunter2!x', /line 2: this is not valid YAML \(a value that starts with "!" needs quotes\)/],
  ['a: 1\ncolour: \u001B[31m', /line 2: .*control character/],
  ['a: 1\nname: @project.name@', /line 2: .*starts with @/],
  ['log:\n  pattern: %d %m', /line 2: .*starts with @, %/],
  ['server:\n  port:\u00A08080', /line 2: a no-break space/],
  ['a: [1,\nb: 2', /line 2: .*still open/],
])('%j is refused', async (text, message) => {
  await expect(fromYaml(text)).rejects.toThrow(message);
});

test('an empty map is an entry or an item all the same', async () => {
  const environment = await fromYaml('tenants: { acme: {}, b: { x: 1 } }\nitems: [{ x: 1 }, {}]');
  const entry = z.object({ x: z.number().default(7) });
  expect(environment.get('tenants', z.record(z.string(), entry))).toEqual({ acme: { x: 7 }, b: { x: 1 } });
  expect(environment.get('items', z.array(entry))).toEqual([{ x: 1 }, { x: 7 }]);
});

test('an empty map, as Helm writes for no overrides, hides nothing of a lower layer', async () => {
  const environment = await fromYaml('db: { host: h }\n---\ndb: {}\nlabels: {}');
  const db = z.object({ host: z.string() });
  for (const schema of [db.nullable(), db.or(z.string()), z.unknown(), v.record(v.string(), v.string())])
    expect(environment.get('db', schema)).toEqual({ host: 'h' });
  expect(environment.get('labels', z.unknown())).toEqual({});
});

test.each(['// why\n{ "a": 1 }', '{\n  // why\n  "a": 1\n}', '{ "a": 1 /* why */ }'])(
  'the JSON %j is refused for its comment',
  async (text) => {
    await expect(environmentOf({ files: { 'application.json': text } })).rejects.toThrow(/remove any comments/);
  },
);
