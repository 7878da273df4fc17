import { expect, test } from '@jest/globals';
import { Module } from '@nestjs/common';
import { ConfigModule, type ConfigModuleOptions, ConfigService, registerAs } from '@nestjs/config';
import { NestFactory } from '@nestjs/core';
import fc from 'fast-check';
import Joi from 'joi';
import { ConfigMapModule, Environment, withEnvironment } from 'nest-cloud-kubernetes/config';
import { z } from 'zod';
import { startApi } from '../../../../test/support/api.js';
import { moduleOf, useProcess } from '../../../../test/support/app.js';

// The same app is booted twice: as it runs today, with `envFrom`, and with the same ConfigMap and Secret read by us.
const NAMES = ['APP_PORT', 'WORKERS', 'DB_HOST', 'DB_PASSWORD', 'FLAG', 'GREETING', 'USER', 'log_level'] as const;
const KEYS = [
  ...NAMES,
  'DB_URL',
  'db',
  'db.host',
  'db.password',
  'db.url',
  'mail',
  'mail.greeting',
  'workers',
  'late.pw',
];
type Variables = Partial<Record<(typeof NAMES)[number], string>>;

/** Each layer has texts of its own, so that a value shows where it came from. */
function layer(tag: string, number: number, texts: string[] = []) {
  const text = fc.constantFrom(tag, `${tag} two`, ...texts.map((odd) => `${tag}${odd}`));
  const digits = fc.constantFrom(`${number}`, `${number + 1}`);
  const all = {
    APP_PORT: digits,
    WORKERS: fc.oneof({ arbitrary: digits, weight: 12 }, { arbitrary: fc.constant(`many-${tag}`), weight: 1 }),
    DB_HOST: text,
    DB_PASSWORD: text,
    FLAG: fc.constantFrom(`${tag}`, ''),
    GREETING: text,
    USER: text,
    log_level: text,
  };
  return fc.record(all, { requiredKeys: [], noNullPrototype: true });
}

const ODD = ['${APP_PORT}', '${nothing:else}', ' # no comment', '\nsecond line', '"é=', ' '];
const cluster = fc.record({ configMap: layer('map', 100, ODD), secret: layer('s3cret', 20_000, ODD) });
const apps = fc.record({
  cluster,
  edited: cluster,
  pod: layer('pod', 300).map(({ APP_PORT, GREETING }) => ({
    ...(APP_PORT && { APP_PORT }),
    ...(GREETING && { GREETING }),
  })),
  dotenv: layer('laptop', 400),
  local: layer('local', 500),
  validator: fc.constantFrom('none', 'validate', 'validationSchema'),
  files: fc.constantFrom<ConfigModuleOptions>({}, { ignoreEnvFile: true }, { envFilePath: ['.env.local', '.env'] }),
  switches: fc.record(
    { cache: fc.boolean(), expandVariables: fc.boolean(), skipProcessEnv: fc.boolean(), isGlobal: fc.boolean() },
    { noNullPrototype: true },
  ),
  featureFirst: fc.boolean(),
});
type App = typeof apps extends fc.Arbitrary<infer T> ? T : never;

function validatorOf({ validator }: App): ConfigModuleOptions {
  if (validator === 'validate') {
    const schema = z.object({
      WORKERS: z.coerce.number().default(2),
      APP_PORT: z.coerce.number().optional(),
      DB_HOST: z.string().default('localhost'),
      DB_PASSWORD: z.string(),
    });
    const withUrl = schema.transform((env) => ({ ...env, DB_URL: `pg://app:${env.DB_PASSWORD}@${env.DB_HOST}` }));
    return { validate: (config) => withUrl.parse(config) };
  }
  const keys = { WORKERS: Joi.number().default(2), DB_PASSWORD: Joi.string().required(), FLAG: Joi.string().empty('') };
  return validator === 'none' ? {} : { validationSchema: Joi.object(keys) };
}

@Module({})
class DatabaseModule {}

async function run(app: App, variables: Record<string, string>, ours: boolean) {
  const lines = (file: Variables) => Object.entries(file).map(([name, value]) => `${name}=${value}`);
  const folder = useProcess({
    files: {
      '.env': [...lines(app.dotenv), 'DB_URL=pg://${DB_PASSWORD}@${DB_HOST}'].join('\n'),
      '.env.local': lines(app.local).join('\n'),
    },
  });
  process.env = { USER: 'node', ...variables };

  const db = registerAs('db', () => ({ host: process.env.DB_HOST ?? 'localhost', password: process.env.DB_PASSWORD }));
  const mail = registerAs('mail', () => ({ greeting: process.env.GREETING, user: process.env.USER }));
  const late = registerAs('late', async () => (await Promise.resolve(), { pw: process.env.DB_PASSWORD }));
  const feature = moduleOf({
    imports: [ConfigModule.forFeature(mail)],
    providers: [{ provide: 'mail', inject: [mail.KEY], useFactory: (config) => config }],
  });
  const envFilePath = (app.files.envFilePath as string[] | undefined)?.map((name) => `${folder}/${name}`);
  const load = [db, late, () => ({ workers: Number(process.env.WORKERS ?? 1) })];
  const options = { ...app.switches, ...app.files, envFilePath, ...validatorOf(app), load };
  const root = ours ? withEnvironment(ConfigModule, options) : ConfigModule.forRoot(options);
  const database = {
    module: DatabaseModule,
    imports: [root],
    providers: [
      {
        provide: 'database',
        inject: [ConfigService, db.KEY],
        useFactory: (config: ConfigService, object: unknown) => [config.get('DB_PASSWORD'), config.get('db'), object],
      },
    ],
  };
  const sources = ours ? [ConfigMapModule.forRoot({ name: 'app', secrets: ['app'], reload: false })] : [];
  const imports = app.featureFirst ? [feature, ...sources, root, database] : [root, database, feature, ...sources];
  try {
    await root;
    const context = await NestFactory.createApplicationContext(moduleOf({ imports }), {
      logger: false,
      abortOnError: false,
    });
    const config = context.get(ConfigService);
    const values = (keys = KEYS) => Object.fromEntries(keys.map((key) => [key, config.get(key, 'unset')]));
    return { context, values, injected: [context.get('database'), context.get('mail')] };
  } catch (error) {
    expect(String(error)).toMatch(/WORKERS|DB_PASSWORD/);
    if (ours) expect(String(error)).not.toContain('s3cret');
    return undefined;
  }
}

test('an app gives the same values with envFrom and with us, at boot and after an edit', async () => {
  const api = await startApi();
  const set = ({ configMap, secret }: App['cluster']) => {
    api.setConfigMap('app', configMap);
    api.setSecret('app', secret);
  };
  const withEnvFrom = async (app: App, { configMap, secret }: App['cluster'], keys?: string[]) => {
    const stock = await run(app, { ...secret, ...configMap, ...app.pod }, false);
    const seen = stock && { values: stock.values(keys), injected: stock.injected };
    await stock?.context.close();
    return seen;
  };
  // An asynchronous factory runs at boot only.
  const liveKeys = KEYS.filter((key) => key !== 'late.pw');
  const counts = { booted: 0, refused: 0 };

  const isSame = async (app: App) => {
    const atBoot = await withEnvFrom(app, app.cluster);
    // One object at a time, since a refusal of one does not hold back the other.
    const edited = app.featureFirst
      ? { ...app.cluster, secret: app.edited.secret }
      : { ...app.cluster, configMap: app.edited.configMap };
    const afterEdit = await withEnvFrom(app, edited, liveKeys);
    set(app.cluster);
    const ours = await run(app, { ...api.env, ...app.pod }, true);
    try {
      expect(ours && { values: ours.values(), injected: ours.injected }).toEqual(atBoot);
      if (!ours) return;
      counts.booted++;
      const before = ours.values(liveKeys);
      set(edited);
      await ours.context
        .get(Environment)
        .refresh()
        .catch(() => counts.refused++);
      expect(ours.values(liveKeys)).toEqual(afterEdit?.values ?? before);
      expect(JSON.stringify(process.env)).not.toContain('s3cret');
    } finally {
      await ours?.context.close();
    }
  };
  await fc.assert(fc.asyncProperty(apps, isSame), {
    seed: 14,
    numRuns: Number(process.env.RUNS ?? 60),
    endOnFailure: true,
  });
  expect(Math.min(counts.booted, counts.refused)).toBeGreaterThan(0);
}, 120_000);
