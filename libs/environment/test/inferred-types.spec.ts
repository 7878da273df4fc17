import { describe, expect, test } from '@jest/globals';
import * as v from 'valibot';
import { fromYaml, thrownBy } from './support.js';

describe('a schema that declares no types', () => {
  test.each<[string, any, unknown]>([
    ['on', v.optional(v.boolean(), false), true],
    ['a, b', v.optional(v.array(v.string())), ['a', 'b']],
    ['1, 2', v.optional(v.array(v.number())), [1, 2]],
    ['[]', v.optional(v.array(v.string()), ['default']), []],
    ['~', v.nullable(v.number()), null],
    ['on, off', v.array(v.boolean()), [true, false]],
    ['[on, off]', v.optional(v.array(v.boolean())), [true, false]],
    ['{b: on}', v.record(v.string(), v.optional(v.boolean())), { b: true }],
  ])('binds %s', async (written, member, expected) => {
    const environment = await fromYaml(`a.x: ${written}`);
    expect(environment.get('a', v.object({ x: member }))).toEqual({ x: expected });
  });

  test.each<[string, any, string]>([
    ['70000', v.pipe(v.number(), v.maxValue(10)), '<=10'],
    ['nobody', v.optional(v.pipe(v.string(), v.email())), 'Invalid email'],
    ['maybe', v.optional(v.boolean()), 'Expected boolean'],
  ])('says what is really wrong with %s', async (written, member, reason) => {
    const environment = await fromYaml(`a.x: ${written}`);
    expect(thrownBy(() => environment.get('a', v.object({ x: member }))).message).toContain(reason);
  });

  test('is not misled by a variable whose name only starts like a key', async () => {
    const environment = await fromYaml('db.url: here', {
      DB_URL_FILE: '/url',
      DB_USER_FILE: '/user',
      DB_POOL_OWNER: 'x',
    });
    const schema = v.object({
      pool: v.object({ size: v.optional(v.number(), 1) }),
      url: v.string(),
      user: v.optional(v.string(), 'app'),
    });
    expect(environment.get('db', schema)).toEqual({ pool: { size: 1 }, url: 'here', user: 'app' });
  });
});
