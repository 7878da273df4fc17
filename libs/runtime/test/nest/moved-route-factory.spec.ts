import { expect, jest, test } from '@jest/globals';
import { createWebApp } from '../../../../test/support/web-app.js';
import { compatibilityWarnings } from './support.js';

test('a Nest that has moved RoutePathFactory boots, with a warning', async () => {
  // Nest has loaded its own by now, so only the package's later import sees this.
  jest.unstable_mockModule('@nestjs/core/router/route-path-factory.js', () => {
    throw new Error('Cannot find module');
  });
  const { app, logs } = await createWebApp();
  await app.init();
  expect(compatibilityWarnings(logs)).toEqual([expect.stringContaining('RoutePathFactory')]);
});
