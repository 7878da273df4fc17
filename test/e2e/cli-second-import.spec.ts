import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from '@jest/globals';
import { cli } from '../support/cli.js';

test('rbac refuses an app that could not boot, instead of printing the rules of half its options', async () => {
  const app = `
    import { ConfigMapModule } from '${pathToFileURL(resolve('dist/esm/index.js')).href}';
    export class AppModule {}
    const imports = [ConfigMapModule.forRoot({ name: 'orders' }), ConfigMapModule.forRoot({ secrets: ['db'] })];
    Reflect.defineMetadata('imports', imports, AppModule);`;
  const args = ['rbac', '--app', 'app.mjs', '--nest.application.name=orders'];
  expect(await cli(args, { files: { 'app.mjs': app } })).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining('Keep one ConfigMapModule.forRoot('),
  });
}, 60_000);
