import { describe, expect, test } from '@jest/globals';
import { type } from 'arktype';
import { parseDuration } from 'nest-cloud-kubernetes/core';
import { defineConfig, parseSize } from 'nest-cloud-kubernetes/environment';
import * as v from 'valibot';
import { z } from 'zod';
import { fromYaml, thrownBy } from './support.js';

const SHOP = `
shop:
  vat-rate: "0.2"
  promo: off
  pin: 007
  tags: a, b
  ports: 80,443
  db: {pool_size: 4}
  nodes:
    - {host-name: a, port: 1}
`;

describe('binding', () => {
  test.each([
    [
      'zod',
      z.object({
        vatRate: z.number(),
        promo: z.boolean(),
        pin: z.string(),
        tags: z.array(z.string()),
        ports: z.array(z.number()),
        db: z.object({ poolSize: z.number() }),
        nodes: z.array(z.object({ hostName: z.string(), port: z.number() })),
        maxItems: z.number().default(1),
      }),
    ],
    [
      'arktype',
      type({
        vatRate: 'number',
        promo: 'boolean',
        pin: 'string',
        tags: 'string[]',
        ports: 'number[]',
        db: { poolSize: 'number' },
        nodes: type({ hostName: 'string', port: 'number' }).array(),
        maxItems: 'number = 1',
      }),
    ],
    [
      'valibot, which declares no JSON Schema',
      v.object({
        vatRate: v.number(),
        promo: v.boolean(),
        pin: v.string(),
        tags: v.array(v.string()),
        ports: v.array(v.number()),
        db: v.object({ poolSize: v.number() }),
        nodes: v.array(v.object({ hostName: v.string(), port: v.number() })),
        maxItems: v.optional(v.number(), 1),
      }),
    ],
  ])('text takes the types that %s wants', async (_library, schema) => {
    const shop: any = (await fromYaml(SHOP, { SHOP_MAX_ITEMS: '9' })).get('shop', schema);
    expect(shop).toEqual({
      vatRate: 0.2,
      promo: false,
      pin: '007',
      tags: ['a', 'b'],
      ports: [80, 443],
      db: { poolSize: 4 },
      nodes: [{ hostName: 'a', port: 1 }],
      maxItems: 9,
    });
    expect(Object.isFrozen(shop.nodes[0])).toBe(true);
  });

  const Tree: z.ZodType = z.lazy(() => z.object({ size: z.number(), children: z.array(Tree).default([]) }));
  test.each<[string, any, unknown]>([
    ['k: 010', z.number(), 10],
    ['k: 1_000', z.int(), 1000],
    ['k: " YES "', z.boolean(), true],
    ['k:', z.number().default(3), 3],
    ['k:', z.number().nullable(), null],
    ['k: []', z.array(z.string()), []],
    ['k: Restart-Context', z.enum(['refresh', 'restart_context']), 'restart_context'],
    ['k: auto', z.union([z.number(), z.literal('auto')]), 'auto'],
    ['k: 007', z.union([z.number(), z.string()]), '007'],
    ['k: 2', z.literal([1, 2]), 2],
    ['k: [a, 1]', z.tuple([z.string(), z.number()]), ['a', 1]],
    ['k: 1h30m', z.number().meta({ format: 'duration' }), 5_400_000],
    ['k: PT0.5S', z.string().transform(parseDuration), 500],
    ['k: 10MB', z.number().meta({ format: 'bytes' }), 10_485_760],
    ['k: 1Ki', z.string().transform(parseSize), 1024],
    ['k: 2024-01-02', z.coerce.date(), new Date('2024-01-02')],
    [
      'k: {app.kubernetes.io/name: a, "[x.y]": b, [p.q]: c}',
      z.record(z.string(), z.string()),
      { 'app.kubernetes.io/name': 'a', 'x.y': 'b', 'p.q': 'c' },
    ],
    ['k: {a.ns: {size: 1}}', z.record(z.string(), z.object({ size: z.number() })), { 'a.ns': { size: 1 } }],
    ['k: {404: gone}', z.record(z.string(), z.string()), { 404: 'gone' }],
    [
      'k: {kind: b, value: 5}',
      z.discriminatedUnion('kind', [
        z.object({ kind: z.literal('a'), value: z.number() }),
        z.object({ kind: z.literal('b'), value: z.string() }),
      ]),
      { kind: 'b', value: '5' },
    ],
    ['k: {size: 1, children: [{size: 2}]}', Tree, { size: 1, children: [{ size: 2, children: [] }] }],
    ['other: 1', z.object({ inner: z.object({ n: z.number().default(1) }) }), { inner: { n: 1 } }],
    ['other: 1', z.object({ n: z.number() }).optional(), undefined],
    ['other: 1', z.object({ tls: z.object({ key: z.string() }).optional() }), {}],
    ['other: 1', v.object({ inner: v.object({ n: v.optional(v.number(), 1) }) }), { inner: { n: 1 } }],
    ['k: {a-b: 1, c: 2}', v.record(v.string(), v.number()), { 'a-b': 1, c: 2 }],
    ['k: {max-size: 1}', v.strictObject({ maxSize: v.number() }), { maxSize: 1 }],
    ['k: 5', v.number(), 5],
  ])('%s binds as expected (%#)', async (yaml, schema, expected) => {
    expect((await fromYaml(yaml)).get('k', schema)).toEqual(expected);
  });

  test('variables reach lists, maps and nested keys', async () => {
    const environment = await fromYaml('k: {limits: {Gold-Tier: 1}, nodes: [{host: old}, {host: older}]}', {
      K_LIMITS_GOLD_TIER: '2',
      K_LIMITS_FREE: '3',
      K_NODES_0_HOST: 'new',
      K_CLIENTS_MY_SERVICE_READ_TIMEOUT: '5',
      K: 'unrelated',
    });
    const schema = z.object({
      limits: z.record(z.string(), z.number()),
      nodes: z.array(z.object({ host: z.string() })),
      clients: z.record(z.string(), z.object({ readTimeout: z.number() })),
    });
    expect(environment.get('k', schema)).toEqual({
      limits: { 'Gold-Tier': 2, free: 3 },
      nodes: [{ host: 'new' }],
      clients: { 'my-service': { readTimeout: 5 } },
    });
  });

  test('an error lists each bad key with its source and line', async () => {
    const environment = await fromYaml(
      'k:\n  port: abc\n  rate: 7\n  list[999999999]: x\n  id: 9007199254740993\n  extra: 1\n  db: x',
      { K_DEBUG: 'maybe' },
    );
    const schema = z.strictObject({
      port: z.number(),
      rate: z.number().max(1),
      debug: z.boolean(),
      apiKey: z.string(),
      list: z.array(z.string()),
      id: z.number(),
      db: z.object({}),
    });
    const { code, message } = thrownBy(() => environment.get('k', schema));
    expect(code).toBe('CONFIG_INVALID');
    expect(message.split('\n  - ').slice(1).sort()).toEqual([
      expect.stringMatching(/^k.api-key \(not set\): /),
      'k.db (application.yaml, line 7): must be a group of keys, not one value',
      'k.debug (variable K_DEBUG): must be true or false',
      'k.extra (application.yaml, line 6): is not a key of this schema',
      'k.id (application.yaml, line 5): must be a number',
      expect.stringMatching(/^k.list\[999999999\] \(application.yaml, line 4\): lacks item \[0\]/),
      'k.port (application.yaml, line 2): must be a number',
      expect.stringMatching(/^k.rate \(application.yaml, line 3\): Too big/),
    ]);
  });

  test('a group or a list where one value is wanted is an error, not the default', async () => {
    const environment = await fromYaml('a: [1]\nb: {x: 1}');
    expect(thrownBy(() => environment.get('a', z.number().default(0))).message).toContain('must be one value');
    expect(thrownBy(() => environment.get('b', z.array(z.string()).default([]))).message).toContain('must be a list');
  });

  test('a variable that sets none of its keys does not switch an optional group on', async () => {
    const environment = await fromYaml('db.port: 1', { DB_TLS_VERSION: '1.3' });
    const schema = z.object({ port: z.number(), tls: z.object({ verify: z.boolean().default(true) }).optional() });
    expect(environment.get('db', schema)).toEqual({ port: 1 });
  });

  test.each<any>(['a default', {}, class Dto {}])('%p is refused as no schema', async (schema) => {
    const environment = await fromYaml('k: a');
    for (const use of [() => environment.get('k', schema), () => defineConfig('k', schema)])
      expect(thrownBy(use).message).toContain('"k" needs a Standard Schema');
  });

  test("brackets keep a map's key as it is", async () => {
    const environment = await fromYaml('types: {"[.pdf]": a, "[a..b]": b}');
    expect(environment.get('types', z.record(z.string(), z.string()))).toEqual({ '.pdf': 'a', 'a..b': 'b' });
  });

  const failing = () => Promise.reject(new Error('the database is down'));
  test.each<[string, any]>([
    ["zod's refine", z.string().refine(async () => true)],
    ["zod's refine, rejecting", z.string().refine(failing)],
    ["zod's transform, rejecting", z.string().transform(failing)],
    ['Valibot, rejecting', v.pipeAsync(v.string(), v.checkAsync(failing))],
  ])('an asynchronous schema is refused by its key, and no promise is left unhandled: %s', async (_name, schema) => {
    const environment = await fromYaml('k: a');
    expect(thrownBy(() => environment.get('k', schema))).toMatchObject({
      code: 'CONFIG_SCHEMA_ASYNC',
      message: expect.stringContaining('The schema of "k" is asynchronous'),
    });
    // Jest fails the test for a rejection that nothing has handled by the next turn.
    await new Promise(setImmediate);
  });

  test('a zod transform that throws is a bad value, and is not taken for an asynchronous one', async () => {
    const environment = await fromYaml('k: soon');
    expect(thrownBy(() => environment.get('k', z.string().transform(parseDuration)))).toMatchObject({
      code: 'CONFIG_INVALID',
      message: expect.stringContaining('k (application.yaml, line 1): Not a duration'),
    });
  });

  test.each(['P1M', '-1s', '1 week', '', 'PT'])('%j is no duration', (text) => {
    expect(thrownBy(() => parseDuration(text)).code).toBe('INVALID_DURATION');
  });
});
