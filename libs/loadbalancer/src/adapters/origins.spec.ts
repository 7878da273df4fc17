import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { splitUrl } from './origins.js';

test('any URL splits as the standard parser splits it', () => {
  const piece = fc.constantFrom('/', '/', 'a', 'B', '.', '..', '%2e', '?', '=', '&', '#', ' ', '\\', '~', 'é', '-');
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 8 }), (pieces) => {
      const url = `http://shop/${pieces.join('')}`;
      const { origin, pathname, search } = new URL(url);
      expect(splitUrl(url)).toEqual({ origin, path: pathname + search });
    }),
    { seed: 11, numRuns: 3000 },
  );
});
