import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Environment } from 'nest-cloud-kubernetes/environment';
import { ProfileModule, Profiles } from 'nest-cloud-kubernetes/profile';
import { boot, moduleOf, type ProcessInput, useProcess } from '../../../test/support/app.js';

const IN_POD = { KUBERNETES_SERVICE_HOST: '127.0.0.1', KUBERNETES_SERVICE_PORT: '1' };
const start = (input: ProcessInput) => boot({ ...input, imports: [ProfileModule.forRoot()] });

describe('active profiles', () => {
  test.each<[string, ProcessInput, string[]]>([
    ['nothing set', {}, ['default']],
    ['another default', { env: { SPRING_PROFILES_DEFAULT: 'local' } }, ['local']],
    ['a pod', { env: IN_POD }, ['kubernetes']],
    ['a pod with Kubernetes switched off', { env: { ...IN_POD, NEST_CLOUD_KUBERNETES_ENABLED: 'false' } }, ['default']],
    ['a laptop with Kubernetes switched on', { env: { NEST_CLOUD_KUBERNETES_ENABLED: 'true' } }, ['default']],
    ["another service's variables", { env: { REDIS_SERVICE_HOST: 'a', REDIS_SERVICE_PORT: '1' } }, ['default']],
    [
      'active replaced, include added up',
      {
        files: { 'application.yaml': 'spring.profiles: {active: [x, y], include: a}' },
        env: { ...IN_POD, NEST_PROFILES_ACTIVE: 'p, q', NEST_PROFILES_INCLUDE: 'b' },
      },
      ['a', 'b', 'p', 'q', 'kubernetes'],
    ],
    [
      'active in a file, above kubernetes',
      { files: { 'application.yaml': 'spring.profiles: {active: prod, include: a}' }, env: IN_POD },
      ['a', 'kubernetes', 'prod'],
    ],
    [
      'groups, depth first, with a cycle',
      { files: { 'application.yaml': 'nest.profiles: {active: "p,x", group: {p: [a, b], a: "c, p"}}' } },
      ['p', 'a', 'c', 'b', 'x'],
    ],
    ['a placeholder', { files: { 'application.yaml': 'nest.profiles.active: ${STAGE:dev}' } }, ['dev']],
  ])('%s', async (_case, input, expected) => {
    const { app, logs } = await start(input);
    expect(app.get(Profiles).active).toEqual(expected);
    expect(logs).toContainEqual(expect.stringContaining(`Active profiles: ${expected.join(', ')}`));
  });

  test('application-kubernetes.yaml applies in a pod, and application-default.yaml does not', async () => {
    const { app } = await start({
      env: IN_POD,
      files: { 'application-kubernetes.yaml': 'a: pod', 'application-default.yaml': 'b: laptop' },
    });
    expect([app.get(Environment).get('a'), app.get(Environment).get('b')]).toEqual(['pod', undefined]);
  });

  test.each<ProcessInput>([
    { env: { NEST_PROFILES_ACTIVE: '../etc' } },
    { files: { 'application-default.yaml': 'nest.profiles.active: x' } },
  ])('%j stops the boot', async (input) => {
    await expect(start(input)).rejects.toMatchObject({ code: 'PROFILE_INVALID' });
  });
});

describe('expressions', () => {
  test('choose modules and providers', async () => {
    useProcess({ env: { NEST_PROFILES_ACTIVE: 'prod' } });
    const providing = (useValue: string) =>
      moduleOf({ providers: [{ provide: 'mailer', useValue }], exports: ['mailer'] });
    const { app } = await boot({
      imports: [ProfileModule.when('prod', providing('smtp')), ProfileModule.when('!prod', providing('console'))],
      providers: [
        ProfileModule.provideWhen('prod | eu', { provide: 'store', useValue: 's3' }),
        ProfileModule.provideWhen('dev', { provide: 'store', useValue: 'disk' }),
      ],
    });
    expect([app.get('mailer', { each: true }), app.get('store')]).toEqual([['smtp'], 's3']);
  });

  test.each(['', 'a &', 'a & b | c', '(a', 'a)', 'a b', '!', '('.repeat(100_000)])(
    'malformed one %# is refused',
    (expression) => {
      expect(() => new Profiles([]).accepts(expression)).toThrow(expect.objectContaining({ code: 'PROFILE_INVALID' }));
    },
  );

  test('any well-formed one means what it says', () => {
    const active = ['a', 'eu-west'];
    const { term } = fc.letrec<{ term: [string, boolean] }>((tie) => ({
      term: fc.oneof(
        { maxDepth: 4 },
        fc.constantFrom('a', 'b', 'eu-west').map((name): [string, boolean] => [name, active.includes(name)]),
        tie('term').map(([text, holds]): [string, boolean] => [`!${text}`, !holds]),
        fc
          .tuple(fc.array(tie('term'), { minLength: 1, maxLength: 3 }), fc.boolean())
          .map(([terms, isAnd]): [string, boolean] => [
            `(${terms.map(([text]) => text).join(isAnd ? ' & ' : '|')})`,
            isAnd ? terms.every(([, holds]) => holds) : terms.some(([, holds]) => holds),
          ]),
      ),
    }));
    fc.assert(
      fc.property(term, ([text, holds]) => new Profiles(active).accepts(text) === holds),
      { seed: 4, numRuns: 500 },
    );
  });

  test('any other text is answered or refused', () => {
    const pieces = fc.array(fc.constantFrom('a', '!', '&', '|', '(', ')', ',', ' ', '$'), { maxLength: 12 });
    fc.assert(
      fc.property(pieces, (text) => {
        try {
          return typeof new Profiles(['a']).accepts(text.join('')) === 'boolean';
        } catch (error: any) {
          return error.code === 'PROFILE_INVALID';
        }
      }),
      { seed: 5, numRuns: 2000 },
    );
  });
});
