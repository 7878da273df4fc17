import { expect, test } from '@jest/globals';
import { ConfigModule, ConfigService, registerAs } from '@nestjs/config';
import { withEnvironment } from 'nest-cloud-kubernetes/config';
import { boot, moduleOf } from '../../../../test/support/app.js';
import { compatibilityWarnings } from './support.js';

test('every import of ConfigModule hands out the instance that withEnvironment has found', async () => {
  const user = (provide: string, from: any) =>
    moduleOf({ imports: [from], providers: [{ provide, useExisting: ConfigService }] });
  const { app, logs } = await boot({
    files: { 'application.yaml': 'shop.name: corner' },
    imports: [
      user('root', withEnvironment(ConfigModule.forRoot({ ignoreEnvFile: true }))),
      user('bare', ConfigModule),
      user('feature', ConfigModule.forFeature(registerAs('other', () => ({})))),
    ],
  });
  expect(['root', 'bare', 'feature'].map((name) => app.get(name).getOrThrow('shop.name'))).toEqual([
    'corner',
    'corner',
    'corner',
  ]);
  expect(compatibilityWarnings(logs)).toEqual([]);
});
