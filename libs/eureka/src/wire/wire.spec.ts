import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { parseJson } from './fields.js';
import { JSON_FORMAT, XML_FORMAT } from './formats.js';
import { readApplications } from './read-applications.js';
import { readInstance } from './read-instance.js';
import { parseXml } from './read-xml.js';
import { instanceFields } from './write-instance.js';

const SEEDED = { seed: 3, numRuns: 1000 };
const MINIMAL = { hostName: 'h', app: 'a', ipAddr: '10.0.0.1', dataCenterInfo: { name: 'MyOwn' } };
const FIELDS = instanceFields(readInstance({ ...MINIMAL, metadata: { a_b: 'c' } }));

const readList = (json: string) => readApplications(Buffer.from(json));

/** Either it is read, or it is refused with our own error. */
async function expectClearEnd(read: () => unknown) {
  const outcome = await Promise.resolve()
    .then(read)
    .then(
      () => 'read',
      (error) => error.code ?? error,
    );
  expect(['read', 'EUREKA_BODY_INVALID']).toContain(outcome);
}

/** The text with a few stretches replaced by pieces of syntax. */
function damaged(text: string, pieces: string[]) {
  const edit = fc.tuple(fc.nat(text.length), fc.nat(12), fc.oneof(fc.constantFrom('', ...pieces), fc.string()));
  return fc
    .array(edit, { minLength: 1, maxLength: 3 })
    .map((edits) =>
      edits.reduce((result, [at, cut, piece]) => result.slice(0, at) + piece + result.slice(at + cut), text),
    );
}

test('the spellings of old servers are read, and one bad instance spoils no other', async () => {
  const old = {
    ...MINIMAL,
    port: { $: '81', '@enabled': false },
    overriddenstatus: 'DOWN',
    status: 'odd',
    metadata: { instanceId: 'x' },
  };
  const lone = await readList(JSON.stringify({ applications: { application: { instance: old } } }));
  expect(lone.instances).toMatchObject([
    { id: 'h:x', port: 81, portEnabled: false, overriddenStatus: 'DOWN', status: 'UNKNOWN' },
  ]);
  const mixed = await readList(JSON.stringify({ applications: { application: [{ instance: [{}, MINIMAL] }] } }));
  expect(mixed).toMatchObject({ instances: [{ id: 'h' }], flaw: 'Missing hostname' });
  await expect(readList('{"status":"fine"}')).rejects.toThrow('no "applications"');
});

test('any metadata survives JSON and XML', async () => {
  const key = fc.oneof(
    fc.string({ unit: 'binary', minLength: 1 }),
    fc.constantFrom('__proto__', 'toString', '$', '@enabled', 'metadata', '_.0041'),
  );
  const value = fc.oneof(
    fc.string({ unit: 'grapheme' }),
    fc.constantFrom(' a\r\n\tb ', '&amp;', '&#13;', ']]>', '007'),
  );
  const holds = fc.asyncProperty(fc.array(fc.tuple(key, value), { maxLength: 4 }), async (entries) => {
    const info = readInstance({ ...MINIMAL, metadata: Object.fromEntries(entries) });
    const fromJson = readInstance(JSON.parse(JSON_FORMAT.instance(instanceFields(info))));
    const fromXml = readInstance((await parseXml(XML_FORMAT.instance(instanceFields(info)))).instance);
    expect([JSON.stringify(fromJson), JSON.stringify(fromXml)]).toEqual([JSON.stringify(info), JSON.stringify(info)]);
  });
  await fc.assert(holds, { ...SEEDED, numRuns: 300 });
});

test('a long list is read whole, whatever braces, quotes and escapes its texts hold', async () => {
  const text = fc.string({ unit: fc.constantFrom('{', '}', '"', '\\', 'é', '\u{1f600}'), maxLength: 40, size: 'max' });
  const holds = fc.asyncProperty(
    fc.array(text, { minLength: 400, maxLength: 400 }),
    fc.nat(2),
    async (texts, indent) => {
      const instance = texts.map((note) => ({ ...MINIMAL, metadata: { note } }));
      const { instances } = await readList(
        JSON.stringify({ applications: { application: [{ name: '{', instance }] } }, null, indent),
      );
      expect(instances.map(({ metadata }) => metadata.note)).toEqual(texts);
    },
  );
  await fc.assert(holds, { ...SEEDED, numRuns: 15 });
});

describe('a damaged body gives a clear error', () => {
  test('in XML', async () => {
    const pieces = [
      '<',
      '>',
      '/>',
      '&',
      '&#0;',
      '&#x110000;',
      '<!--',
      '<![CDATA[',
      '<!D',
      '<?',
      '"',
      '<a>',
      '</a>',
      '<__proto__>',
    ];
    const read = (xml: string) => expectClearEnd(async () => readInstance((await parseXml(xml)).instance));
    await fc.assert(fc.asyncProperty(damaged(XML_FORMAT.instance(FIELDS), pieces), read), SEEDED);
  });

  test('that says where XML breaks, or that it is too deep', async () => {
    await expect(parseXml('<a>\n<b>?x=1&y=2</b></a>')).rejects.toThrow('not well-formed XML, at line 2, column 8');
    const nested = (depth: number) => parseXml('<a>'.repeat(depth) + '</a>'.repeat(depth));
    await nested(16);
    await expect(nested(17)).rejects.toThrow('16 levels');
  });

  test('in a JSON list', async () => {
    const json = JSON.stringify({ applications: { apps__hashcode: 'UP_1_', application: [{ instance: [FIELDS] }] } });
    const body = fc.oneof(damaged(json, ['null', '[', '{', '"', '1e999', '-1', '\\ud800']), fc.json());
    await fc.assert(
      fc.asyncProperty(body, (text) => expectClearEnd(() => readList(text))),
      SEEDED,
    );
  });

  test('in any field', async () => {
    const inner = fc.constantFrom('$', '@enabled', 'name', 'metadata', 'durationInSecs', 'instanceId');
    const value = fc.oneof(fc.jsonValue(), fc.dictionary(inner, fc.jsonValue()));
    const read = (name: string, odd: unknown) => expectClearEnd(() => readInstance({ ...FIELDS, [name]: odd }));
    await fc.assert(fc.asyncProperty(fc.constantFrom(...Object.keys(FIELDS)), value, read), SEEDED);
  });

  test.each(['<a>', '<', ' ', '<a ', 'a ', 'a="', ' a=""', '&', '&#', '<!--', '<?a ', '<a/>', '['])(
    'when %j fills the largest body',
    async (piece) => {
      const filling = piece.repeat(256_000 / piece.length);
      for (const xml of [filling, `<instance>${filling}</instance>`, `<instance ${filling}x/>`])
        await expectClearEnd(async () => readInstance((await parseXml(xml)).instance));
      await expectClearEnd(() => readInstance(parseJson(filling)));
    },
  );
});
