import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { z } from 'zod';
import { environmentOf } from './support.js';

const Shop = z.object({
  size: z.number().max(5).default(0),
  name: z.string().optional(),
  tags: z.array(z.string()).default([]),
  pool: z.object({ size: z.number().optional() }),
  limits: z.record(z.string(), z.union([z.number(), z.boolean()])).default({}),
  any: z.unknown().optional(),
});
const Store = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('1'), level: z.number().optional() }),
  z.object({ kind: z.literal('2'), level: z.string().optional() }),
]);
const KEYS = ['size', 'name', 'tags', 'tags[0]', 'tags[1]', 'pool.size', 'limits.a-b', 'limits.ab', 'any.x', 'any[0]']
  .map((key) => `shop.${key}`)
  .concat('store.kind', 'store.level', 'other', 'SHOP_POOL_SIZE');
const FILES = ['application.properties', 'config/application.properties', '.env'];

test('after any edits, a live config and the changed keys are what reading everything anew gives', async () => {
  const environment = await environmentOf({ files: Object.fromEntries(FILES.map((file) => [file, ''])) });
  const definitions = [
    { prefix: 'shop', schema: Shop as z.ZodType },
    { prefix: 'store', schema: Store.optional() },
  ];
  const live = definitions.map((definition) => environment.bind(definition));
  const texts = fc.constantFrom(
    '1',
    '2',
    '3',
    '1',
    '2',
    '02',
    '9',
    'on',
    'a, b',
    '',
    '${other:4}',
    undefined,
    undefined,
  );
  const edits = fc.sample(fc.tuple(fc.nat(1), fc.constantFrom(...KEYS), texts), {
    seed: 5,
    numRuns: Number(process.env.RUNS ?? 400),
  });
  const contents = FILES.map(() => new Map<string, string | undefined>());
  const write = (file: number, key: string, text: string | undefined) => {
    const lines = [...contents[file]!.set(key, text)].filter(([, value]) => value !== undefined);
    writeFileSync(join(process.cwd(), FILES[file]!), lines.map((line) => line.join('=')).join('\n'));
  };
  const values = () => KEYS.map((key) => environment.get(key));

  // Two keys of a map that differ only in a dash, one of which a higher file overrides.
  const twins = [
    [0, 'shop.limits.a-b', '1'],
    [0, 'shop.limits.ab', '1'],
    [1, 'shop.limits.ab', '2'],
    [0, 'shop.limits.a-b', '3'],
  ] as const;

  let taken = 0;
  for (const [place, key, text] of [...twins, ...edits]) {
    const file = key.startsWith('SHOP') ? 2 : place;
    const [before, old] = [values(), contents[file]!.get(key)];
    write(file, key, text);
    const changed = await environment.refresh().catch(() => write(file, key, old));
    if (!changed) continue;
    taken++;
    expect(live.map(({ value }) => value)).toEqual(
      definitions.map((each) => environment.get(each.prefix, each.schema)),
    );
    // A variable is reported under its own name, and not under those of the keys that it sets.
    const differing = KEYS.filter((_, i) => before[i] !== values()[i]);
    if (!/pool|limits/i.test(key))
      expect(changed).toEqual(expect.arrayContaining(differing.filter((each) => !/pool|limits/i.test(each))));
  }
  expect(taken).toBeGreaterThan(200);
});
