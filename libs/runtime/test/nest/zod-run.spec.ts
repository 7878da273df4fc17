import { expect, test } from '@jest/globals';
import { runZod } from 'nest-cloud-kubernetes/runtime/internal';
import * as v from 'valibot';
import { z } from 'zod';
import { z as z3 } from 'zod/v3';
import { warningsOf } from './support.js';

const fail = (): never => {
  throw new Error('a bug');
};

test('a zod schema gives its value, and leaves the wording of issues to `validate`', () => {
  expect([runZod(z.string().trim(), ' a '), runZod(z.string(), 1)]).toEqual([{ value: 'a' }, undefined]);
});

test("a transform's error is thrown, and an asynchronous check runs once and can be awaited", async () => {
  expect(() => runZod(z.string().transform(fail), 'a')).toThrow('a bug');
  let runs = 0;
  const schema = z.string().refine(async () => ++runs && fail());
  await expect(runZod(schema, 'a')).rejects.toThrow('a bug');
  expect(runs).toBe(1);
});

test('only a zod without that member gives a warning, once for each schema', () => {
  const changed = { '~standard': z.string()['~standard'] };
  const schemas = [z.string(), z3.string(), v.string(), changed, changed];
  expect(warningsOf(() => schemas.map((schema) => runZod(schema, 'a')))).toEqual([expect.stringContaining('zod')]);
});
