import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { stringify } from 'yaml';
import { z } from 'zod';
import { parseDocuments } from '../src/formats/documents.js';
import { environmentOf, fromYaml } from './support.js';

const SAMPLES = {
  yaml: '# Größe\n\nshop:\n  title: "Café 日本"\n  text: |\n    one\n    two\n  tags:\n    - a\n',
  properties: '# Größe\n\nshop.title=Café \\\n  日本\nshop.text=one\\ntwo\\n\nshop.tags[0]=a\n',
  json: '{\n\t"shop": {\n\t\t"title": "Café 日本",\n\t\t"text": "one\\ntwo\\n",\n\t\t"tags": ["a"]\n\t}\n}\n',
};

describe('formats', () => {
  test.each(Object.entries(SAMPLES))(
    '%s with a BOM, CRLF and an upper-case extension reads as a clean file',
    async (extension, text) => {
      const saved = `\uFEFF${text.replaceAll('\n', '\r\n')}`;
      const environment = await environmentOf({ files: { [`application.${extension.toUpperCase()}`]: saved } });
      expect(environment.get('shop', z.unknown())).toEqual({ title: 'Café 日本', text: 'one\ntwo\n', tags: ['a'] });
    },
  );

  test('values stay as they were written', async () => {
    const environment = await fromYaml(
      'pin: 007\nversion: 1.10\ncountry: NO\nbig: 12345678901234567890\nnone: ~\nquoted: "null"\nat: 22:22',
    );
    expect(environment.keys().map((key) => environment.get(key))).toEqual([
      '22:22',
      '12345678901234567890',
      'NO',
      '',
      '007',
      'null',
      '1.10',
    ]);
  });

  test('anchors and merge keys', async () => {
    const environment = await fromYaml(
      'base: &b {x: 1, y: {z: 2}}\nmore: &m {x: 5, w: 6}\nuse:\n  y: {q: 3}\n  <<: [*b, *m]\ncopy: *b',
    );
    expect(environment.get('use', z.unknown())).toEqual({ x: '1', w: '6', y: { q: '3' } });
    expect(environment.get('copy.y.z')).toBe('2');
  });

  test('documents apply by profile and platform', async () => {
    const environment = await environmentOf({
      args: ['--spring.profiles.active=eu'],
      files: {
        'application.yaml': [
          'a: 0\nb: 0\nc: 0\nd: 0',
          'spring.config.activate.on-profile: "eu & !prod"\na: 1',
          'spring.profiles: [us, eu]\nb: 1',
          'nest.config.activate.on-profile: us\nc: 1',
          'spring.config.activate.on-cloud-platform: kubernetes\nd: 1\n---',
        ].join('\n---\n'),
        'application.properties': 'e=0\nf=0\n#---\nspring.config.activate.on-profile=us\ne=1\n!---\nf=1',
      },
    });
    expect('abcdef'.split('').map((key) => environment.get(key))).toEqual(['1', '1', '0', '0', '0', '1']);
  });

  test.each([
    ['application.yaml', 'a: 1\nb: [1,\nc: }', /^application.yaml, line 3: this is not valid YAML/],
    ['application.yaml', 'a:\n\tb: 1', /line 2: .*[Tt]ab/],
    ['application.yaml', 'a: 1\nb: 2\na: 3', /line 3: this key repeats that of line 1/],
    ['application.yaml', 'a: 1\npassword: !abc', /line 2: .* needs quotes/],
    ['application.yaml', 'a: &x [*x]', /line 1: this alias/],
    ['application.yaml', '\na=1', /line 2: a document must be a map/],
    ['application.yaml', 'a: 1\n---\nspring.profiles: a & b | c', /line 3: .*add parentheses/],
    ['application.yaml', 'a:\n\u00A0\u00A0b: 1', /line 2: a key has a no-break space/],
    ['application.json', '{\n"a": tru\n}', /line 2: this is not valid JSON/],
    ['application.properties', 'a=1\npath=C:\\users', /line 2: \\u needs/],
    ['application.properties', Buffer.from('# é\na=é', 'latin1'), /line 2: this is not UTF-8/],
    ['application.properties', Buffer.from('a=1', 'utf16le'), /not UTF-8/],
  ])('%s %j is refused with its line', async (name, content, message) => {
    await expect(environmentOf({ files: { [name]: content } })).rejects.toMatchObject({
      code: 'CONFIG_SYNTAX',
      message: expect.stringMatching(message),
    });
  });

  const bomb = Array.from({ length: 30 }, (_, i) => `a${i + 1}: &a${i + 1} [*a${i}, *a${i}]`).join('\n');
  test.each([
    ['an alias bomb', 'application.yaml', `a0: &a0 x\n${bomb}`],
    ['deep flow nesting', 'application.yaml', `a: ${'['.repeat(500_000)}`],
    ['deep block nesting', 'application.yaml', `a:\n${'- '.repeat(200_000)}x`],
    ['deep JSON', 'application.json', '{"a":'.repeat(100_000)],
    ['a long key', 'application.properties', `${'a.'.repeat(100_000)}a=1`],
    ['a huge file', 'application.properties', '#'.repeat(17 * 1024 * 1024)],
  ])('%s is refused at a limit', async (_what, name, content) => {
    await expect(environmentOf({ files: { [name]: content } })).rejects.toMatchObject({ code: 'CONFIG_LIMIT' });
  });

  test('__proto__ and constructor are harmless keys', async () => {
    const environment = await fromYaml(
      'm:\n  __proto__: {polluted: 1}\n  constructor: {prototype: {polluted: 1}}\n__proto__.polluted: 1',
    );
    const bound = environment.get('m', z.unknown());
    expect(Object.keys(bound as object)).toEqual(['constructor']);
    expect([(bound as any).polluted, ({} as any).polluted, environment.get('toString')]).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
  });

  test('any texts survive YAML and JSON', () => {
    const texts = fc.dictionary(
      fc.stringMatching(/^k[a-z]{1,6}$/),
      fc.string({ unit: 'grapheme' }).filter((text) => !text.includes('\uFFFD')),
    );
    fc.assert(
      fc.property(texts, fc.boolean(), (map, asJson) => {
        const text = asJson ? JSON.stringify(map) : stringify(map);
        const [document] = parseDocuments({ name: 'f', text }, asJson ? 'json' : 'yaml');
        expect(Object.fromEntries(document.properties.map(({ id, value }) => [id, value]))).toEqual({ ...map });
      }),
      { seed: 1, numRuns: 200 },
    );
  });

  test('any text gives properties or one of our errors', () => {
    const piece = fc.constantFrom(
      ...'a b: - [ ] { } , &x *x <<: ? ! !!str " \' | > # --- #--- \\ \\u = ~ %YAML'.split(' '),
      ' ',
      '\n',
      '\n  ',
      '\t',
    );
    fc.assert(
      fc.property(
        fc.array(piece, { maxLength: 25 }),
        fc.constantFrom('yaml', 'json', 'properties'),
        (pieces, extension) => {
          try {
            parseDocuments({ name: 'f', text: pieces.join('') }, extension);
          } catch (error: any) {
            expect(error.message).toMatch(/^f, line \d+: /);
          }
        },
      ),
      { seed: 2, numRuns: 3000 },
    );
  });
});
