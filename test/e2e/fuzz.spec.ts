import { expect, test } from '@jest/globals';
import { startNode } from '../support/process.js';

// In a process of its own, which V8 ends at the cap on memory, and the test's end at the cap on time.
test.each(['filter', 'profile', 'placeholder', 'watch', 'json', 'xml'])(
  'the %s parser answers huge and deep input with a result or a clear error, within 128 MB',
  async (parser) => {
    const fuzz = startNode(['--max-old-space-size=128', 'dist/test/e2e/fixtures/fuzz.js', parser]);
    expect([await fuzz.exitCode, fuzz.output().slice(-2000)]).toEqual([0, expect.stringMatching(/^Refused [1-9]/)]);
  },
);
