import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { z } from 'zod';
import { property } from '../src/properties/property.js';
import { Snapshot } from '../src/properties/snapshot.js';
import { environmentOf, thrownBy } from './support.js';

const fromProperties = (lines: string[], env?: Record<string, string>) =>
  environmentOf({ files: { 'application.properties': lines.join('\n') }, env });

describe('placeholders', () => {
  test.each([
    ['${db.host-name}:${db.port:5432}', 'pg:5432'],
    ['${missing:http://x:1/{id}}', 'http://x:1/{id}'],
    ['${missing:${other:${db.hostName}}}', 'pg'],
    ['${db.${which}}', 'pg'],
    ['[${missing:}]', '[]'],
    ['\\\\${db.host-name}', '${db.host-name}'],
    ['cost: ${5', 'cost: ${5'],
    ['${RAW}', '${which}'],
    ['${VALUE:8080}', '8080'],
  ])('%s gives %s', async (written, expected) => {
    const environment = await fromProperties(['db.host-name=pg', 'which=host-name', `value=${written}`], {
      RAW: '${which}',
    });
    expect(environment.get('value')).toBe(expected);
  });

  test('a bad one is an error only once its key is read, and names that key', async () => {
    const environment = await fromProperties(['ok=1', 'script=echo ${1} ${HOME_DIR}', 'a=${b}', 'b=${a}']);
    expect(environment.get('ok')).toBe('1');
    expect(thrownBy(() => environment.get('script'))).toMatchObject({
      code: 'PLACEHOLDER_UNRESOLVED',
      message: expect.stringContaining('"script" (application.properties, line 2) refers to "1"'),
    });
    expect(thrownBy(() => environment.get('a', z.string()))).toMatchObject({
      code: 'PLACEHOLDER_CYCLE',
      message: expect.stringContaining('"a" (application.properties, line 3)'),
    });
  });

  test('blow-ups and long chains are refused, and wide empty ones end', async () => {
    const doubling = (name: string, seed: string) => [
      `${name}0=${seed}`,
      ...Array.from({ length: 30 }, (_, i) => `${name}${i + 1}=${`\${${name}${i}}`.repeat(8)}`),
    ];
    const chain = Array.from({ length: 5000 }, (_, i) => `c${i}=\${c${i + 1}}`);
    const environment = await fromProperties([
      ...doubling('a', 'x'),
      ...doubling('e', ''),
      ...chain,
      `n=${'${'.repeat(100_000)}x${'}'.repeat(100_000)}`,
    ]);
    expect(['a30', 'c0', 'n'].map((key) => thrownBy(() => environment.get(key)).code)).toEqual(
      Array(3).fill('CONFIG_LIMIT'),
    );
    expect(environment.get('e30')).toBe('');
  });

  test('many copies of a long value are refused together', async () => {
    const copies = Array.from({ length: 5000 }, (_, i) => `copy.k${i}=${i}\${long}`);
    const environment = await fromProperties([`long=${'x'.repeat(1024 * 1024)}`, ...copies]);
    expect(thrownBy(() => environment.get('copy', z.record(z.string(), z.string()))).code).toBe('CONFIG_LIMIT');
  });

  test('random values differ by place and survive a reload', async () => {
    const environment = await fromProperties(['a=${random.uuid}', 'b=${random.uuid}', 'c=${random.int[5,6]}']);
    const before = environment.get('a');
    expect(await environment.refresh()).toEqual([]);
    expect([environment.get('a'), environment.get('c')]).toEqual([before, '5']);
    expect(environment.get('b')).not.toBe(before);
  });

  test('any values give a text or a placeholder error, whatever was read before', () => {
    const value = fc
      .array(fc.constantFrom('${', '}', ':', 'a', 'b', 'c', '{', '\\', '$', '${a}', '${b:'), { maxLength: 10 })
      .map((pieces) => pieces.join(''));
    fc.assert(
      fc.property(value, value, value, (...values) => {
        const snapshot = () =>
          new Snapshot([{ name: 'f', properties: values.map((text, i) => property(['abc'[i]], text)) }]);
        const outcome = (from: Snapshot, key: string) => {
          try {
            return from.read(key)?.text;
          } catch (error: any) {
            expect(error.code).toMatch(/^PLACEHOLDER_/);
            return null;
          }
        };
        const shared = snapshot();
        for (const key of 'abc') expect(outcome(shared, key)).toBe(outcome(snapshot(), key));
      }),
      { seed: 3, numRuns: 2000 },
    );
  });
});
