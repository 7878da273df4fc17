import { setTimeout as sleep } from 'node:timers/promises';
import { expect, jest, test } from '@jest/globals';
import { ConfigModule, ConfigService, registerAs } from '@nestjs/config';
import { NestFactory } from '@nestjs/core';
import { ConfigMapModule, Environment, withEnvironment } from 'nest-cloud-kubernetes/config';
import { startApi } from '../../../../test/support/api.js';
import { afterTest, moduleOf, useProcess } from '../../../../test/support/app.js';

/** An app whose validator has hung on an edit until that was refused. `end` lets it finish. */
async function afterHanging() {
  const api = await startApi();
  api.setConfigMap('app', {});
  api.setSecret('db', { DB_PASSWORD: 'hunter22' });
  useProcess({ env: api.env });
  let end: (() => void) | undefined;
  const validate = async (env: Record<string, string>) => {
    if (!env.HANG) return env;
    await new Promise<void>((resolve) => {
      end = resolve;
      void Promise.resolve().then(() => (jest.advanceTimersByTime(10_000), jest.useRealTimers()));
      jest.useFakeTimers();
    });
    return { ...env, DB_URL: `pg://app:${env.DB_PASSWORD}@db` };
  };
  const db = registerAs('db', () => ({ password: process.env.DB_PASSWORD }));
  const imports = [
    withEnvironment(ConfigModule, { validate, load: [db] }),
    ConfigMapModule.forRoot({ name: 'app', secrets: ['db'], reload: false }),
  ];
  const app = await NestFactory.createApplicationContext(moduleOf({ imports }), { logger: false, abortOnError: false });
  afterTest(() => app.close());
  const edit = (data: Record<string, string>) => (api.setConfigMap('app', data), app.get(Environment).refresh());
  await expect(edit({ HANG: '1' })).rejects.toThrow(/took over/);
  return { config: app.get(ConfigService), edit, end: end! };
}

test('a validator that ends late leaves nothing in process.env', async () => {
  const { end } = await afterHanging();
  end();
  await new Promise(setImmediate);
  expect([process.env.DB_PASSWORD, process.env.DB_URL, process.env.HANG]).toEqual([undefined, undefined, undefined]);
});

test('a validator that ends late leaves the next edit alone', async () => {
  const { config, edit, end } = await afterHanging();
  const editing = edit({ NEXT: '1' });
  await sleep(300);
  end();
  await editing;
  expect([config.get('db.password'), config.get('HANG'), process.env.DB_URL]).toEqual([
    'hunter22',
    undefined,
    undefined,
  ]);
});
